import type { Origin } from "../config/origin.ts";
import type { Config } from "../config/types.ts";
import { UsageRecord } from "../home/usage.ts";
import type { Pool } from "../pool/pool.ts";
import type { Caller } from "../upstreams/upstream.ts";
import type { Json } from "../wire/json.ts";
import { Gatherer } from "./gather.ts";
import { type Naming, namingsOf, prefixesOf, SEPARATOR } from "./names.ts";
import { Resources } from "./resources.ts";
import { type BuiltIn, type Entry, Server, type SessionScope } from "./server.ts";

export interface GatewayOptions extends SessionScope {
  config: Config;
  /** `--server`: one upstream, whose names have no prefix. */
  single: boolean;
  own: OwnTools;
  /** Calls `configure` at once, if a new config has been saved. */
  checkConfig?: (() => void) | undefined;
}

/** The gateway's own tools. They live above the core, so they are handed to it. */
export interface OwnTools extends BuiltIn {
  /** The name of the built-in server. */
  server: string;
  /** Names that no upstream's tool may take. */
  reserved: readonly string[];
  call(gateway: Gateway, tool: string, args: Json, caller: Caller): Promise<Json>;
}

/** A call as `trace` is told of it: once when it is sent, and again, with `ms`, when it ends. */
export interface TracedCall {
  call: number;
  server: string | undefined;
  tool: string;
  args: Json;
  ms?: number;
  result?: Json | undefined;
  error?: unknown;
  /** It was refused, or its server could not start. */
  wasNotSent?: boolean;
}

const MAX_PREFIX_LENGTH = 1000;

/** The configured servers as one session sees them. It is cheap to make: their processes belong to the pool. */
export class Gateway {
  config: Config;
  /** The servers of the config. */
  upstreams: readonly Server[] = [];
  /** Those and, except under `--server`, the built-in one. */
  servers: readonly Server[] = [];
  readonly builtIn: Server;
  readonly single: boolean;
  readonly own: OwnTools;
  readonly pool: Pool;
  readonly origin: Origin;
  readonly gatherer: Gatherer;
  readonly resources: Resources;
  readonly usage: UsageRecord;
  /** To be called before a request is judged, so that a rule holds from the moment it is saved. */
  readonly checkConfig: () => void;
  readonly tracers = new Set<(call: TracedCall) => void>();
  lastCall = 0;
  private byPrefix: Map<string, Server[]> | undefined;
  private readonly scope: SessionScope;

  constructor({ config, single, own, checkConfig = () => {}, ...scope }: GatewayOptions) {
    this.checkConfig = checkConfig;
    this.config = config;
    this.single = single;
    this.own = own;
    this.scope = scope;
    this.pool = scope.pool;
    this.origin = scope.origin;
    this.gatherer = new Gatherer(scope.pool.fetchSlots);
    this.resources = new Resources(() => this.upstreams, this.gatherer);
    this.usage = new UsageRecord(scope.origin);
    const [naming] = namingsOf([own.server], true, []) as [Naming];
    this.builtIn = new Server(this.builtInEntry(), naming, scope, own);
    this.configure(config);
  }

  /** Follows a config. A server whose `upstream` is unchanged keeps its process, and calls in flight finish. */
  configure(config: Config): void {
    this.config = config;
    const before = new Map(this.upstreams.map((server) => [server.name, server]));
    const names = config.servers.map((server) => server.name);
    const namings = namingsOf(names, !this.single, this.own.reserved);
    this.upstreams = config.servers.map((entry, index) => {
      const naming = namings[index] as Naming;
      const server = before.get(entry.name);
      before.delete(entry.name);
      server?.configure(entry, naming);
      return server ?? new Server(entry, naming, this.scope);
    });
    for (const server of before.values()) {
      server.close(true);
      this.resources.forget(server);
    }
    this.builtIn.configure(this.builtInEntry(), this.builtIn.naming);
    this.servers = this.single ? this.upstreams : [...this.upstreams, this.builtIn];
    this.byPrefix = undefined;
  }

  server(name: string): Server | undefined {
    const wanted = name.toLowerCase();
    return this.servers.find((server) => server.name.toLowerCase() === wanted || server.naming.slug === wanted);
  }

  /** The servers that a name's prefix may stand for, longest first. Both halves of a name may hold the separator. */
  serversFor(name: string): readonly Server[] {
    const lower = name.toLowerCase();
    if (this.single) return lower === this.own.alwaysAllowed ? [this.builtIn] : this.servers;
    const servers: Server[] = [];
    let at = lower.indexOf(SEPARATOR, 1);
    for (; at > 0 && at < MAX_PREFIX_LENGTH; at = lower.indexOf(SEPARATOR, at + 1)) {
      servers.unshift(...(this.prefixes().get(lower.slice(0, at)) ?? []));
    }
    return servers;
  }

  /** The globs in a server's settings that match none of its tools. One from `$defaults` may be meant for another server. */
  unmatchedGlobs(server: Server): string[] {
    const mayMatchElsewhere = (glob: string): boolean =>
      // A profile's rule mostly names its server, so that one is asked first.
      [this.serversFor(glob), this.upstreams].some((servers) =>
        servers.some((other) => other !== server && other !== this.builtIn && (other.toolset?.hasMatch(glob) ?? true)),
      ) || glob.toLowerCase().startsWith(this.own.server + SEPARATOR);
    const isExcused = (glob: string): boolean =>
      Boolean(server.config.inherited?.includes(glob)) && (server === this.builtIn || mayMatchElsewhere(glob));
    return server.tools?.unmatchedGlobs(isExcused) ?? [];
  }

  /** Gives its servers back to the pool, and saves its statistics. */
  close(): Promise<void> {
    for (const server of this.upstreams) server.close();
    return this.usage.flush();
  }

  private builtInEntry(): Entry {
    // Its definitions are already short, and it has no process to stop.
    // `readTools` in `$defaults` is about upstreams, and must not make a script count as read-only.
    const fixed = { compress: false, readTools: [], idleStopMs: undefined };
    return { ...this.config.facade, ...fixed, name: this.own.server, file: this.config.file };
  }

  private prefixes(): Map<string, Server[]> {
    if (this.byPrefix) return this.byPrefix;
    const byPrefix = new Map<string, Server[]>();
    for (const server of this.servers) {
      for (const prefix of prefixesOf(server.naming)) {
        const others = byPrefix.get(prefix) ?? [];
        // A server's whole name comes before another's shortened one.
        byPrefix.set(prefix, prefix === server.name.toLowerCase() ? [server, ...others] : [...others, server]);
      }
    }
    this.byPrefix = byPrefix;
    return byPrefix;
  }
}
