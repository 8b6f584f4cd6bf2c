import { CatalogStore } from "../cache/catalog-store.ts";
import type { Config, ServerConfig } from "../config/types.ts";
import { UsageRecord } from "../home/usage.ts";
import { settlesWithin } from "../time/wait.ts";
import type { Host, Upstream } from "../upstreams/upstream.ts";
import type { Json } from "../wire/json.ts";
import type { ListKind, ToolDefinition } from "../wire/protocol.ts";
import { Gatherer } from "./catalog/gather.ts";
import { type Naming, namingsOf, prefixesOf, SEPARATOR } from "./names.ts";
import { Resources } from "./resources.ts";
import { Server, type Surroundings } from "./server.ts";

export interface GatewayOptions {
  config: Config;
  /** `--server`: one upstream, whose names have no prefix. */
  single: boolean;
  host: Host;
  own: OwnTools;
}

/** The gateway's own tools. They live above the core, so they are handed to it. */
export interface OwnTools {
  /** The name of the built-in server. */
  server: string;
  tools: ToolDefinition[];
  /** The one of them that no setting can take away, under its full name. */
  indispensable: string;
  /** Names that no upstream's tool may take. */
  reserved: readonly string[];
  connect(gateway: Gateway): Promise<Upstream>;
}

export interface GatewayListener {
  listChanged(kind: ListKind): void;
  resourceUpdated(server: Server, params: Json): void;
}

/** A catalog that is almost in is worth this wait, or the next start would have to fetch it again. */
const CATALOG_GRACE_MS = 300;
const MAX_PREFIX_LENGTH = 1000;

/** The pool of all configured servers. None is started until something needs it. */
export class Gateway {
  config: Config;
  /** The servers of the config. */
  upstreams: readonly Server[] = [];
  /** Those and, except under `--server`, the built-in one. */
  servers: readonly Server[] = [];
  readonly builtIn: Server;
  readonly single: boolean;
  readonly gatherer = new Gatherer();
  readonly resources = new Resources(() => this.upstreams, this.gatherer);
  readonly usage = new UsageRecord();
  listener: GatewayListener | undefined;
  private readonly own: OwnTools;
  private readonly surroundings: Surroundings;
  /** Taken out of the config, but perhaps still finishing calls. */
  private readonly removed: Server[] = [];
  private byPrefix: Map<string, Server[]> | undefined;

  constructor({ config, single, host, own }: GatewayOptions) {
    this.config = config;
    this.single = single;
    this.own = own;
    this.surroundings = {
      host,
      store: new CatalogStore(),
      upstreams: () => this.upstreams,
      listChanged: (kind) => this.listener?.listChanged(kind),
      resourceUpdated: (server, params) => this.listener?.resourceUpdated(server, params),
    };
    const [naming] = namingsOf([own.server], true, []) as [Naming];
    const builtIn = { tools: own.tools, indispensable: own.indispensable, connect: () => own.connect(this) };
    this.builtIn = new Server(this.builtInConfig(), naming, this.surroundings, builtIn);
    this.configure(config);
  }

  /** Follows a config. A server whose `upstream` is unchanged keeps its process, and calls in flight finish. */
  configure(config: Config): void {
    this.config = config;
    const before = new Map(this.upstreams.map((server) => [server.name, server]));
    const namings = namingsOf(
      config.servers.map((server) => server.name),
      !this.single,
      this.own.reserved,
    );
    this.upstreams = config.servers.map((entry, index) => {
      const naming = namings[index] as Naming;
      const server = before.get(entry.name);
      before.delete(entry.name);
      server?.configure(entry, naming);
      return server ?? new Server(entry, naming, this.surroundings);
    });
    for (const server of before.values()) {
      server.retire();
      this.removed.push(server);
    }
    this.builtIn.configure(this.builtInConfig(), this.builtIn.naming);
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
    if (this.single) return lower === this.own.indispensable ? [this.builtIn] : this.servers;
    const servers: Server[] = [];
    let at = lower.indexOf(SEPARATOR, 1);
    for (; at > 0 && at < MAX_PREFIX_LENGTH; at = lower.indexOf(SEPARATOR, at + 1)) {
      servers.unshift(...(this.prefixes().get(lower.slice(0, at)) ?? []));
    }
    return servers;
  }

  hostChanged(what: "roots" | "logLevel"): void {
    for (const server of this.upstreams) server.link.running?.hostChanged(what);
  }

  async close(): Promise<void> {
    const closing = [this.builtIn, ...this.upstreams, ...this.removed].map(async ({ link, catalog }) => {
      if (link.running) await settlesWithin(catalog.settled(), CATALOG_GRACE_MS);
      await link.close();
    });
    await Promise.all([...closing, this.usage.flush()]);
  }

  private builtInConfig(): ServerConfig {
    // Its definitions are already short, and it has no process to stop or upstream to read.
    // `readTools` in `$defaults` is about upstreams, and must not make a script count as read-only.
    const fixed = { compress: false, readTools: [], idleStopMs: undefined, upstream: { module: "" }, baseDir: "" };
    return { ...this.config.facade, ...fixed, name: this.own.server };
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
