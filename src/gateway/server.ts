import { existsSync } from "node:fs";
import type { Contents, ListName, Lists, Prompt } from "../cache/catalog.ts";
import { ConfigError } from "../config/error.ts";
import { LocatedError } from "../config/jsonc.ts";
import type { Origin } from "../config/origin.ts";
import type { ServerConfig, ServerSettings } from "../config/types.ts";
import { entryId } from "../home/files.ts";
import type { Borrower, Client } from "../pool/borrower.ts";
import type { Instance } from "../pool/instance.ts";
import { Lease } from "../pool/lease.ts";
import type { Pool } from "../pool/pool.ts";
import { messageOf } from "../text/message.ts";
import { hasChangedSources, launchOf } from "../upstreams/launch.ts";
import { NotRunError } from "../upstreams/upstream.ts";
import type { Json } from "../wire/json.ts";
import { LIST_KINDS, type ListKind, showsViews, type ToolDefinition } from "../wire/protocol.ts";
import { ChangeWatch } from "./changes/watch.ts";
import { GatewayError } from "./error.ts";
import { LostState } from "./lost-state.ts";
import { NameTable, type Naming } from "./names.ts";
import { policyOf } from "./policy.ts";
import { Toolset } from "./toolset.ts";

/** What all servers of one session have in common. */
export interface SessionScope {
  pool: Pool;
  origin: Origin;
  client: Client;
  listChanged(kind: ListKind): void;
  resourceUpdated(server: Server, params: Json): void;
}

/** The gateway's own server has settings, but no upstream. */
export type Entry =
  ServerConfig | (ServerSettings & { name: string; file: string | undefined; upstream?: undefined; pin?: undefined });

/** What the gateway's own server has in place of a catalog. */
export interface BuiltIn {
  tools: ToolDefinition[];
  /** The one of them that no setting can take away, under its full name. */
  alwaysAllowed: string;
}

const MAX_WARNINGS = 100;

/** One entry of the config as one session sees it: its tools under their names and rules, and its lease. */
export class Server {
  readonly lostState = new LostState();
  readonly subscriptions = new Set<string>();
  /** What has been worked out from its tools, by kind. */
  readonly derived = new Map<string, { digest: string; value: unknown }>();
  /** The tools as they were last worked out, which reads nothing. */
  toolset: Toolset | undefined;
  private promptTable: { digest: string; table: NameTable<Prompt> } | undefined;
  /** A ConfigError while the entry cannot be expanded. */
  private current: Lease | ConfigError | undefined;
  private watch: ChangeWatch | undefined;
  private id: string | undefined;
  private offered: object | undefined;
  private isClosed = false;
  private readonly warnings = new Set<string>();

  constructor(
    public config: Entry,
    public naming: Naming,
    private readonly scope: SessionScope,
    readonly builtIn?: BuiltIn,
  ) {}

  get name(): string {
    return this.config.name;
  }

  get entry(): string {
    this.id ??= entryId(this.config, this.scope.origin);
    return this.id;
  }

  /** Undefined for the built-in server, and while the entry cannot be expanded. */
  get lease(): Lease | undefined {
    if (!this.current) this.relaunch();
    return this.current instanceof Lease ? this.current : undefined;
  }

  /** Undefined until something has needed the server itself. */
  get instance(): Instance | undefined {
    return this.current instanceof Lease ? this.current.instance : undefined;
  }

  /** Why it last failed to start or to list its tools, until it works. */
  get failure(): string | undefined {
    if (this.current instanceof ConfigError) return `could not start: ${this.current.message}`;
    return this.instance?.link.failure ?? this.instance?.catalog.failure;
  }

  /** What has been accepted of its tools. */
  get changes(): ChangeWatch | undefined {
    const { lease } = this;
    if (this.watch?.lease !== lease) this.watch = lease && new ChangeWatch(lease, this.config);
    return this.watch;
  }

  get instructions(): string | undefined {
    return this.changes?.served?.instructions();
  }

  /** The catalog that its tools are from. */
  get catalog(): Contents | undefined {
    return this.lease?.known("tools")?.contents();
  }

  /** Undefined while no catalog is known. */
  get tools(): Toolset | undefined {
    const served = this.changes?.served;
    const digest = this.builtIn ? "" : served?.digest;
    if (digest === this.toolset?.digest) return this.toolset;
    const definitions = this.builtIn?.tools ?? served?.tools();
    const policy = policyOf(
      this.name,
      this.config,
      this.builtIn?.alwaysAllowed,
      served,
      this.lease?.launch.origin.user,
    );
    this.toolset = definitions && new Toolset(this.config, this.naming, definitions, policy, digest ?? "");
    return this.toolset;
  }

  get prompts(): NameTable<Prompt> | undefined {
    const digest = this.builtIn ? "" : this.lease?.known("prompts")?.digest;
    if (digest === this.promptTable?.digest) return this.promptTable?.table;
    const prompts = this.builtIn ? [] : this.list("prompts");
    this.promptTable = prompts && { digest: digest ?? "", table: new NameTable(this.naming, prompts) };
    return this.promptTable?.table;
  }

  /** Whether it is told that the host shows views. */
  get hasViews(): boolean {
    return this.config.used.length > 0 && showsViews(this.lease?.launch.capabilities ?? {});
  }

  /** Whether `tools` is what the running server lists now. */
  get isListedLive(): boolean {
    if (this.builtIn) return true;
    const { catalog, link } = this.instance ?? {};
    return Boolean(catalog?.isListedBy(link?.running) && !catalog.isOutdated("tools", true));
  }

  list<Name extends ListName>(name: Name): Lists[Name] | undefined {
    return this.lease?.list(name);
  }

  /** Takes new settings. Only a new launch costs it its process, and calls in flight finish on the old one. */
  configure(config: Entry, naming: Naming): void {
    if (JSON.stringify([config, naming]) === JSON.stringify([this.config, this.naming])) return;
    const launched = ({ upstream, file, share, pin, used }: Entry): string =>
      JSON.stringify([upstream, file, share, pin, used.length > 0]);
    const isMoved = launched(config) !== launched(this.config);
    this.config = config;
    this.naming = naming;
    this.toolset = this.promptTable = this.id = this.watch = undefined;
    this.derived.clear();
    this.warnings.clear();
    if (isMoved && this.current) this.relaunch();
    else this.instance?.link.reconsiderIdle();
  }

  /** Follows a change to its secrets, its login, its stored catalog or the host's capabilities. */
  revalidate(): void {
    const { current, instance } = this;
    if (!(current instanceof Lease)) {
      if (current && !this.isClosed) this.relaunch();
      return;
    }
    current.revalidate();
    if (this.watch?.revalidate()) this.scope.listChanged("tools");
    // A modern server is told the capabilities with each request.
    const needsOffer =
      this.offered !== this.scope.client.capabilities && instance?.link.running?.profile.era !== "modern";
    if (this.isClosed || !(needsOffer || hasChangedSources(current.launch))) return;
    this.relaunch(true);
  }

  /** Its session has ended, or it has left the config. Calls in flight finish. */
  close(hasLeftConfig = false): void {
    this.isClosed = true;
    if (this.current instanceof Lease) this.current.release(hasLeftConfig);
    this.current ??= new ConfigError("it is no longer being served");
    this.subscriptions.clear();
  }

  /** Runs `work` with its lease. A failure becomes a GatewayError that names the server and the cause. */
  async withLease<Result>(work: (lease: Lease) => Promise<Result>): Promise<Result> {
    const lease = this.leaseToStart();
    try {
      if (!lease) throw new NotRunError(this.failure, { cause: this.current });
      return await work(lease);
    } catch (error) {
      // A start that only fetched a catalog is cut short by a new launch, which can answer in its place.
      if (lease && this.lease !== lease) return this.withLease(work);
      throw this.failed(error);
    }
  }

  /** Starts it anew. Its open calls fail, unless other sessions use it too: then all finish on the old process. */
  async restart(): Promise<void> {
    await this.stop("was restarted from another window");
    this.lostState.forget();
    await this.withLease((lease) => {
      const instance = lease.borrow();
      instance.needsRestart = true;
      return instance.link.use(true, () => instance.catalog.reload("tools"));
    });
  }

  /** Its next use starts it anew, from a launch that is made anew. */
  async stop(ending: string): Promise<void> {
    const { instance } = this;
    if (instance && instance.borrowers.size > 1) instance.link.replace(ending);
    else await instance?.link.stopAll(ending);
    if (!this.isClosed) this.relaunch();
  }

  /** Its instance, which need not be running. Throws a NotRunError if it can have none. */
  borrow(): Instance {
    const lease = this.leaseToStart();
    if (!lease) throw new NotRunError(this.failure);
    return lease.borrow();
  }

  /** An error that names the server and the cause. */
  failed(error: unknown, consequence = ""): GatewayError {
    return new GatewayError(`Server "${this.name}" failed: ${messageOf(error)}${consequence}`, { cause: error });
  }

  /** Tells the user, once. */
  warn(problem: string): void {
    if (this.warnings.has(problem) || this.warnings.size >= MAX_WARNINGS) return;
    this.warnings.add(problem);
    this.scope.origin.warn(`${this.name}: ${problem}`);
  }

  /** The session's folder may have been deleted since the launch was made, or have come back. */
  private leaseToStart(): Lease | undefined {
    const { lease } = this;
    if (!lease || this.isClosed || lease.instance?.link.running) return lease;
    const { cwd } = lease.launch.origin;
    if (cwd !== this.scope.origin.cwd || !existsSync(cwd)) this.relaunch(true);
    return this.lease;
  }

  /** With `isSameEntry`, a file of secrets that is only half saved doesn't cost a running server its process. */
  private relaunch(isSameEntry = false): void {
    const { config, scope, current } = this;
    if (!config.upstream) return;
    const before = current instanceof Lease ? current : undefined;
    this.offered = scope.client.capabilities;
    try {
      const launch = launchOf(config, scope.origin, scope.client);
      if (before?.launch.key === launch.key) {
        before.launch = launch;
        return;
      }
      this.current = new Lease(scope.pool, launch, this.borrower());
    } catch (error) {
      if (!(error instanceof ConfigError)) throw error;
      if (isSameEntry && error instanceof LocatedError) return;
      this.current = error;
    }
    before?.release(true);
    if (this.subscriptions.size > 0) this.lease?.borrow();
    if (before) for (const kind of LIST_KINDS) scope.listChanged(kind);
  }

  private borrower(): Borrower {
    return {
      client: this.scope.client,
      subscriptions: this.subscriptions,
      settings: () => this.config,
      listChanged: (kind) => {
        if (kind === "tools") this.watch?.toolsChanged();
        this.scope.listChanged(kind);
      },
      resourceUpdated: (params) => this.scope.resourceUpdated(this, params),
      warn: (problem) => this.warn(problem),
    };
  }
}
