import { caseless } from "../../config/caseless.ts";
import type { Origin } from "../../config/origin.ts";
import type { ServerSettings } from "../../config/types.ts";
import type { Borrower } from "../../pool/borrower.ts";
import { LISTS } from "../../pool/catalog/fetch.ts";
import type { Instance } from "../../pool/instance.ts";
import type { Run } from "../../pool/lazy.ts";
import type { Pool } from "../../pool/pool.ts";
import { settlesWithin } from "../../time/wait.ts";
import { type OpenParams, type OpenResult, WARNING } from "../../upstreams/broker/protocol.ts";
import { type Caller, SessionLostError } from "../../upstreams/upstream.ts";
import type { Backpressure } from "../../wire/backpressure.ts";
import { Cancellation } from "../../wire/cancellation.ts";
import { Json } from "../../wire/json.ts";
import type { IncomingRequest, Peer } from "../../wire/peer.ts";

/** The window keeps the time of its own calls, and cancels them. */
const NO_TIMEOUT_MS = 2 ** 31 - 1;
/** How long a window that is being asked may be silent while others wait behind its call. */
const SILENCE_MS = 1500;
const LIST_METHODS: ReadonlySet<string> = new Set(Object.values(LISTS).map(({ method }) => method));

/** One window's use of one shared server, as the broker sees it. */
export class WindowLease implements Borrower {
  readonly client: Borrower["client"];
  readonly subscriptions = new Set<string>();
  readonly instance: Instance;
  readonly pid: number;
  private given!: ServerSettings;
  /** The process that the window believes it is talking to. */
  private run: Run | undefined;

  constructor(
    private readonly pool: Pool,
    private readonly peer: Peer,
    backpressure: Backpressure,
    { launch, forwarded, settings, restart, window }: OpenParams,
  ) {
    this.pid = window;
    this.configure(settings);
    const { capabilities, legacyVersion } = launch;
    const roots = async (): Promise<Json> => Json.EMPTY;
    this.client = {
      capabilities,
      legacyVersion,
      backpressure,
      roots,
      logLevel: undefined,
      knownRoots: undefined,
      notify() {},
    };
    const revived = (sent: typeof launch.origin): Origin => ({
      ...sent,
      env: caseless(sent.env),
      forwarded: new Map(forwarded),
      warn: (message) => this.warn(message),
    });
    const origin = revived(launch.origin);
    const { server, origin: given } = launch.unresolved ?? {};
    const unresolved = server && given && { unresolved: { server, origin: revived(given) } };
    this.instance = pool.borrow({ ...launch, origin, ...unresolved }, this);
    if (restart) this.instance.link.replace("was restarted from another window");
  }

  /** Starts the server, unless it runs already. */
  async open(): Promise<OpenResult> {
    const wasRunning = this.instance.link.running !== undefined;
    return this.instance.link.use(true, async ({ profile }, run) => {
      this.run = run;
      return { profile, stateId: run.id, wasRunning, secrets: [...this.instance.secrets] };
    });
  }

  async serve({ method, params, cancellation: given }: IncomingRequest): Promise<Json> {
    const { instance } = this;
    const uri = method.endsWith("subscribe") ? (params.get("uri")?.string ?? "") : "";
    if (method === "resources/unsubscribe") {
      this.subscriptions.delete(uri);
      return instance.unsubscribe([uri]).then(() => Json.EMPTY);
    }
    const cancellation = new Cancellation();
    given.listen((reason) => cancellation.cancel(reason));
    // A list asks no questions, and must not wait behind calls.
    const caller = this.callerOf(params, cancellation, LIST_METHODS.has(method) ? undefined : this.client);
    const result = await instance.use(caller, (upstream, run) => {
      if (run === this.run) return upstream.request(method, params, caller);
      return Promise.resolve(undefined);
    });
    // The window connects anew, reads the tools again, and learns that the server's state is gone.
    if (!result)
      throw Object.assign(new SessionLostError("it has been restarted"), { ending: this.run?.ending ?? "ended" });
    if (method === "resources/subscribe") this.subscriptions.add(uri);
    return result;
  }

  configure(settings: ServerSettings): void {
    this.given = { ...settings, callTimeoutMs: NO_TIMEOUT_MS, idleStopMs: undefined };
  }

  close(): void {
    this.pool.giveBack(this.instance, this);
  }

  settings(): ServerSettings {
    return this.given;
  }

  listChanged(kind: string): void {
    this.peer.notify(`notifications/${kind}/list_changed`);
  }

  resourceUpdated(params: Json): void {
    if (this.subscriptions.size > 0) this.tell("notifications/resources/updated", params);
  }

  warn(message: string): void {
    this.tell(WARNING, Json.of({ message }));
  }

  private callerOf(params: Json, cancellation: Cancellation, session: object | undefined): Caller {
    const meta = params.get("_meta");
    const progressToken = meta?.get("progressToken");
    return {
      session,
      cancellation,
      meta,
      capabilities: this.client.capabilities,
      logLevel: "debug",
      notify: (method, news) =>
        this.tell(method, method === "notifications/progress" ? news.with({ progressToken }) : news),
      ask: (method, question, withdrawal) => this.ask(method, question, withdrawal, cancellation),
    };
  }

  /** A user may take as long as they like, but a paused window must not keep others from the server. */
  private async ask(method: string, params: Json, withdrawal: Cancellation, call: Cancellation): Promise<Json> {
    const answer = this.peer.request(method, params, withdrawal);
    while (!(await settlesWithin(answer, SILENCE_MS))) {
      if (!this.instance.admission.hasOthersWaiting(this.client)) continue;
      if (await settlesWithin(this.peer.request("ping", Json.EMPTY), SILENCE_MS)) continue;
      call.cancel(new Error("the call was cancelled, since this window was paused while others waited for the server"));
    }
    return answer;
  }

  /** What a window that has stopped reading can do without is dropped, so that it costs no memory. */
  private tell(method: string, params: Json): void {
    if (!this.client.backpressure.isCongested) this.peer.notify(method, params);
  }
}
