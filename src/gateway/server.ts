import type { Prompt } from "../cache/catalog.ts";
import type { CatalogStore } from "../cache/catalog-store.ts";
import { ConfigError } from "../config/error.ts";
import { mask } from "../config/mask.ts";
import type { ServerConfig } from "../config/types.ts";
import { StderrLog } from "../home/logs.ts";
import { connect, upstreamKey } from "../pool/connect.ts";
import { LazyUpstream } from "../pool/lazy.ts";
import { processOrigin } from "../serve/origin.ts";
import { messageOf } from "../text/message.ts";
import { warn } from "../text/terminal.ts";
import { type Caller, type Host, NotRunError, type Upstream } from "../upstreams/upstream.ts";
import type { Cancellation } from "../wire/cancellation.ts";
import { RpcError } from "../wire/errors.ts";
import type { Json } from "../wire/json.ts";
import { LIST_KINDS, type ListKind, type ToolDefinition } from "../wire/protocol.ts";
import { CatalogKeeper } from "./catalog/keeper.ts";
import { GatewayError } from "./error.ts";
import { maskError } from "./mask-error.ts";
import { NameTable, type Naming } from "./names.ts";
import { policyOf } from "./policy.ts";
import { Subscribed } from "./subscribed.ts";
import { Toolset } from "./toolset.ts";

/** What all servers of a gateway share. */
export interface Surroundings {
  host: Host;
  store: CatalogStore;
  upstreams(): readonly Server[];
  listChanged(kind: ListKind): void;
  resourceUpdated(server: Server, params: Json): void;
}

/** What the gateway's own server has in place of an upstream and a fetched catalog. */
export interface BuiltIn {
  tools: ToolDefinition[];
  indispensable: string;
  connect(): Promise<Upstream>;
}

const MAX_REPORTS = 100;

/** One entry of the config, alive: its connection, its catalog, and its tools under their names and rules. */
export class Server {
  readonly link: LazyUpstream;
  readonly catalog: CatalogKeeper;
  readonly secrets = new Set<string>();
  readonly subscribed: Subscribed;
  /** False where `mistakes()` is shown some other way. */
  reportsMistakes = true;
  private readonly reported = new Set<string>();
  private key: string | undefined;
  private toolset: Toolset | undefined;
  private promptTable: { prompts: Prompt[]; table: NameTable<Prompt> } | undefined;

  constructor(
    public config: ServerConfig,
    public naming: Naming,
    private readonly surroundings: Surroundings,
    private readonly own?: BuiltIn,
  ) {
    this.catalog = new CatalogKeeper(this, surroundings.store, surroundings.host, own?.tools);
    this.subscribed = new Subscribed(this, surroundings.host);
    this.link = new LazyUpstream({
      open: (cancellation, lost) => own?.connect() ?? this.open(cancellation, lost),
      opened: () => this.opened(),
      lost: () => this.subscribed.reconnect(),
      // A subscriber is waiting to hear from it.
      idleStopMs: () => (this.subscribed.uris.size > 0 ? undefined : this.config.idleStopMs),
    });
  }

  get name(): string {
    return this.config.name;
  }

  get builtIn(): boolean {
    return this.own !== undefined;
  }

  /** Why it last failed to start or to list its tools, until it works. */
  get failure(): string | undefined {
    return this.link.failure === undefined ? this.catalog.failure : mask(this.link.failure, this.secrets);
  }

  /** Undefined while no catalog is known. */
  get tools(): Toolset | undefined {
    const definitions = this.catalog.list("tools");
    if (definitions === this.toolset?.definitions) return this.toolset;
    this.toolset =
      definitions &&
      new Toolset(this.config, this.naming, definitions, policyOf(this.name, this.config, this.own?.indispensable));
    if (this.reportsMistakes) for (const mistake of this.mistakes()) this.report(mistake);
    return this.toolset;
  }

  get prompts(): NameTable<Prompt> | undefined {
    const prompts = this.catalog.list("prompts");
    if (prompts !== this.promptTable?.prompts) {
      this.promptTable = prompts && { prompts, table: new NameTable(this.naming, prompts) };
    }
    return this.promptTable?.table;
  }

  /** The globs in its settings that match none of its tools. One from `$defaults` may be meant for another server. */
  mistakes(): string[] {
    const mayMatchElsewhere = (glob: string): boolean =>
      this.surroundings
        .upstreams()
        .some((other) => other !== this && (!other.catalog.isInMemory || other.tools?.hasMatch(glob)));
    return (
      this.tools?.mistakes(
        (glob) => Boolean(this.config.inherited?.includes(glob)) && (this.builtIn || mayMatchElsewhere(glob)),
      ) ?? []
    );
  }

  /** Takes new settings. Only a new `upstream` costs it its process, and calls in flight finish on the old one. */
  configure(config: ServerConfig, naming: Naming): void {
    if (JSON.stringify([config, naming]) === JSON.stringify([this.config, this.naming])) return;
    const moved = JSON.stringify(config.upstream) !== JSON.stringify(this.config.upstream);
    this.config = config;
    this.naming = naming;
    this.toolset = this.promptTable = undefined;
    this.reported.clear();
    if (!moved) {
      this.link.reconsiderIdle();
      return;
    }
    this.key = this.catalog.failure = undefined;
    this.link.replace();
    this.subscribed.reconnect(0);
  }

  /** It has left the config. Calls in flight finish. */
  retire(): void {
    this.subscribed.uris.clear();
    this.link.retire();
  }

  /** Stops it, open calls included, and starts it again. */
  async restart(): Promise<void> {
    await this.link.stopAll();
    this.key = undefined;
    try {
      await this.link.use(this.surroundings.host, () => this.catalog.reload("tools"));
    } catch (error) {
      throw this.failed(error);
    }
  }

  /** Rejects with the server's own RpcError, or with a GatewayError that names the server and the cause. */
  async request(method: string, params: Json, caller: Caller, tool?: ToolDefinition): Promise<Json> {
    try {
      return await this.link.use(caller, (upstream) => upstream.request(method, params, caller, tool));
    } catch (error) {
      if (error instanceof RpcError) throw maskError(error, this.secrets);
      const mayHaveRun = method === "tools/call" && !(error instanceof NotRunError);
      throw this.failed(
        error,
        mayHaveRun ? "\nThe outcome is unknown: the call may have run, and was not sent again." : "",
      );
    }
  }

  failed(error: unknown, consequence = ""): GatewayError {
    const cause = mask(messageOf(error), this.secrets);
    return new GatewayError(`Server "${this.name}" failed: ${cause}${consequence}`, { cause: error });
  }

  /** A digest of what decides the catalog; undefined where it must not be stored. */
  catalogKey(): string | undefined {
    if (this.own) return undefined;
    try {
      this.key ??= upstreamKey(this.config);
    } catch (error) {
      // A missing variable is reported when the server starts. Until then it just has no catalog.
      if (!(error instanceof ConfigError)) throw error;
    }
    return this.key;
  }

  /** Says it on stderr, once. */
  report(problem: string): void {
    if (this.reported.has(problem) || this.reported.size >= MAX_REPORTS) return;
    this.reported.add(problem);
    warn(`${this.name}: ${mask(problem, this.secrets)}`);
  }

  listChanged(kind: ListKind): void {
    this.surroundings.listChanged(kind);
  }

  private open(cancellation: Cancellation, lost: (cause: Error) => void): Promise<Upstream> {
    return connect({
      server: this.config,
      origin: processOrigin(),
      callTimeoutMs: () => this.config.callTimeoutMs,
      host: this.surroundings.host,
      knownEra: this.catalog.known?.era,
      secrets: this.secrets,
      cancellation,
      lost,
      builtinTools: async () => (await import("../toolbox/toolbox.ts")).toolboxTools(processOrigin().env),
      watchStderr: () => new StderrLog(this.name, this.secrets),
      notification: (method, params) => this.notified(method, params),
    });
  }

  private opened(): void {
    if (!this.own) this.catalog.connected();
    this.subscribed.renew();
  }

  private notified(method: string, params: Json): void {
    const kind = LIST_KINDS.find((candidate) => method === `notifications/${candidate}/list_changed`);
    if (kind) this.catalog.changed(kind);
    else if (method === "notifications/resources/updated") this.surroundings.resourceUpdated(this, params);
  }
}
