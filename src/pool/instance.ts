import { pathToFileURL } from "node:url";
import type { CatalogStore } from "../cache/catalog-store.ts";
import type { ServerSettings } from "../config/types.ts";
import { messageOf } from "../text/message.ts";
import { backOffMs } from "../time/back-off.ts";
import type { Launch } from "../upstreams/launch.ts";
import type { Caller, ConnectContext, Upstream } from "../upstreams/upstream.ts";
import { Backpressure } from "../wire/backpressure.ts";
import { Cancellation } from "../wire/cancellation.ts";
import { METHOD_NOT_FOUND, RpcError } from "../wire/errors.ts";
import { Json } from "../wire/json.ts";
import { LIST_KINDS } from "../wire/protocol.ts";
import { Admission } from "./admission.ts";
import type { Borrower } from "./borrower.ts";
import { LiveCatalog } from "./catalog/live.ts";
import { StoredCatalogs } from "./catalog/stored.ts";
import { LazyUpstream, type Lifecycle, type Work } from "./lazy.ts";

const RECONNECT_MS = 2000;
const MAX_RECONNECT_MS = 60_000;

/** A window leaves its shared servers to the broker, which in turn leaves their catalogs to the windows. */
export type Role = "window" | "broker" | "alone";

/** One launch, alive: its connection and its catalog, for the sessions that borrow it. */
export class Instance {
  readonly link: LazyUpstream;
  readonly catalog: LiveCatalog;
  readonly borrowers = new Set<Borrower>();
  readonly admission = new Admission(() => this.maxConcurrent());
  /** Of its process, if it has one. */
  pid: number | undefined;
  calls = 0;
  /** Why the window runs it itself, although it is shared. */
  noBroker: string | undefined;
  /** Whether the broker is to give it a new process at the next connect. */
  needsRestart = false;
  /** Set once its entry or secret has changed. Nobody will ask for it again, so the broker must not let it linger. */
  isOutdated = false;
  private readonly stored: StoredCatalogs;
  private readonly idleCaller: Caller;
  private readonly backpressure = new Backpressure();
  private reconnectTimer: NodeJS.Timeout | undefined;

  constructor(
    readonly launch: Launch,
    store: CatalogStore,
    private readonly role: Role,
    /** The borrower that came last. Its settings hold for what is no session's, also after it has left. */
    private latest: Borrower,
    readonly secrets: Set<string>,
    pool: Pick<Lifecycle, "admit" | "predecessors" | "stopped">,
  ) {
    for (const secret of launch.secrets) secrets.add(secret);
    this.stored = new StoredCatalogs(store, launch);
    this.idleCaller = this.makeIdleCaller();
    this.link = new LazyUpstream({
      ...pool,
      open: (cancellation, lost) => this.open(cancellation, lost),
      opened: () => {
        if (role !== "broker") this.catalog.connected();
        this.resubscribe();
      },
      lost: () => this.reconnect(),
      idleStopMs: () => this.idleStopMs(),
    });
    this.catalog = new LiveCatalog({
      link: this.link,
      stored: this.stored,
      idleCaller: this.idleCaller,
      startTimeoutMs: () => this.settings().startTimeoutMs,
      listChanged: (kind) => this.borrowers.forEach((each) => void each.listChanged(kind)),
      warn: (problem) => this.warn(problem),
    });
  }

  /** What any of its borrowers subscribes to. */
  get subscriptions(): Set<string> {
    return new Set([...this.borrowers].flatMap(({ subscriptions }) => [...subscriptions]));
  }

  get isBrokered(): boolean {
    const { isShared, upstream } = this.launch;
    return this.role === "window" && isShared && ("command" in upstream || "module" in upstream) && !this.noBroker;
  }

  /** Runs a caller's `work` on the connection, once it is that caller's turn. */
  async use<Result>(caller: Caller, work: Work<Result>): Promise<Result> {
    if (!caller.session) return this.link.use(true, work);
    const turn = this.admission.enter(caller, this.settings(caller).callTimeoutMs);
    if (turn) await turn;
    this.calls++;
    try {
      return await this.link.use(true, work);
    } finally {
      this.admission.leave(caller);
    }
  }

  add(borrower: Borrower): void {
    this.latest = borrower;
    this.borrowers.add(borrower);
    borrower.client.backpressure.listeners.add(this.updateBackpressure);
    this.updateBackpressure();
    if (!this.link.running && borrower.subscriptions.size > 0) this.reconnect(0);
    else for (const uri of borrower.subscriptions) this.tell("resources/subscribe", uri);
  }

  remove(borrower: Borrower): void {
    this.borrowers.delete(borrower);
    borrower.client.backpressure.listeners.delete(this.updateBackpressure);
    this.updateBackpressure();
    if (this.latest === borrower) this.latest = [...this.borrowers].at(-1) ?? borrower;
    if (this.launch.isShared) this.unsubscribe(borrower.subscriptions);
  }

  /** Ends the subscriptions to those of the URIs that no borrower wants any more. */
  unsubscribe(uris: Iterable<string>): Promise<unknown> {
    const unwanted = this.link.running ? [...uris].filter((uri) => !this.subscriptions.has(uri)) : [];
    this.link.reconsiderIdle();
    return Promise.all(unwanted.map((uri) => this.tell("resources/unsubscribe", uri)));
  }

  private async open(cancellation: Cancellation, lost: (cause: Error) => void): Promise<Upstream> {
    const { launch, secrets, stored, idleCaller, backpressure } = this;
    const last = this.catalog.contents ? undefined : stored.all[0];
    const context: Omit<ConnectContext, "watchStderr"> = {
      launch,
      secrets,
      idleCaller,
      backpressure,
      cancellation,
      lost,
      settings: (caller) => this.settings(caller),
      knownEra: (last ? stored.read(last) : this.catalog.contents)?.era,
      missedUpdates: () => this.resubscribe(),
      askedForRoots: (answer) => {
        this.catalog.roots = answer;
      },
      askedAmbiguously: () => {
        this.admission.admitsOneSession = true;
      },
      processStarted: (pid) => {
        this.pid = pid;
      },
      notification: (method, params) => {
        const kind = LIST_KINDS.find((candidate) => method === `notifications/${candidate}/list_changed`);
        if (kind && this.role === "broker") for (const each of this.borrowers) each.listChanged(kind);
        else if (kind) this.catalog.changed(kind);
        else if (method === "notifications/resources/updated")
          for (const each of this.borrowers) each.resourceUpdated(params);
      },
    };
    const restart = this.needsRestart;
    this.needsRestart = false;
    this.noBroker = this.pid = undefined;
    // Masking and the transports are loaded only now, since a start that lists from the cache needs neither.
    const { openBrokered, openDirect, openUnmasked } = await import("./open.ts");
    if (this.role === "broker") return openUnmasked(context);
    if (!this.isBrokered) return openDirect(context);
    return openBrokered(context, restart, (cause) => {
      this.noBroker = cause;
      this.warn(`this window runs it alone, since ${cause}`);
    });
  }

  /** The strictest that any borrower asks for. */
  private maxConcurrent(): number {
    let limit = Number.POSITIVE_INFINITY;
    for (const each of this.borrowers) limit = Math.min(limit, each.settings().maxConcurrent ?? limit);
    return limit;
  }

  /** What a shared server sends outside a call could be about any session, so it goes to none. */
  private makeIdleCaller(): Caller {
    const { isShared, capabilities, origin } = this.launch;
    const client = isShared ? undefined : this.latest.client;
    return {
      session: undefined,
      cancellation: new Cancellation(),
      capabilities,
      // Each session filters by its own level, so a shared server has to send everything.
      get logLevel(): string | undefined {
        return client ? client.logLevel : "debug";
      },
      notify: (method, params) => client?.notify(method, params),
      async ask(method) {
        if (method !== "roots/list")
          throw new RpcError(METHOD_NOT_FOUND, `${method} can be relayed only during a call.`);
        return (
          client?.roots() ?? Json.of({ roots: capabilities.roots ? [{ uri: pathToFileURL(origin.cwd).href }] : [] })
        );
      },
    };
  }

  private settings(caller?: Caller): ServerSettings {
    if (caller && this.borrowers.size > 1) {
      for (const each of this.borrowers) if (each.client === caller.session) return each.settings();
    }
    return this.isOutdated ? { ...this.latest.settings(), lingerMs: 0 } : this.latest.settings();
  }

  /** The longest that any borrower asks for. A subscriber is waiting to hear from it, and so asks for ever. */
  private idleStopMs(): number | undefined {
    let longest = 0;
    for (const each of this.borrowers) {
      const { idleStopMs } = each.settings();
      if (idleStopMs === undefined || each.subscriptions.size > 0) return undefined;
      longest = Math.max(longest, idleStopMs);
    }
    return longest || undefined;
  }

  /** The server is left unread only while every borrower's host is backed up, so that one cannot hold up the others. */
  private readonly updateBackpressure = (): void => {
    const clients = [...this.borrowers].map(({ client }) => client);
    this.backpressure.set(clients.length > 0 && clients.every(({ backpressure }) => backpressure.isCongested));
  };

  /** A resource may have changed while nobody was listening, so its subscribers are told to read it again. */
  private resubscribe(): void {
    this.subscriptions.forEach(async (uri) => {
      await this.tell("resources/subscribe", uri);
      for (const each of this.borrowers) each.resourceUpdated(Json.of({ uri }));
    });
  }

  private async tell(method: string, uri: string): Promise<void> {
    await this.link
      .use(true, (upstream) => upstream.request(method, Json.of({ uri }), this.idleCaller))
      .catch((error) => this.warn(`its ${method} for ${uri} failed: ${messageOf(error)}`));
  }

  /** Brings the server back, since a subscriber makes no call that would. */
  private reconnect(delayMs: number = RECONNECT_MS, failures = 0): void {
    clearTimeout(this.reconnectTimer);
    const again = (): void => this.reconnect(backOffMs(failures + 1, RECONNECT_MS, MAX_RECONNECT_MS), failures + 1);
    this.reconnectTimer = setTimeout(() => {
      if (this.subscriptions.size > 0) this.link.use(true, async () => {}).catch(again);
    }, delayMs).unref();
  }

  private warn(problem: string): void {
    for (const each of this.borrowers) each.warn(problem);
  }
}
