import { CatalogStore } from "../cache/catalog-store.ts";
import type { Config } from "../config/types.ts";
import type { Host } from "../upstreams/upstream.ts";
import type { Json } from "../wire/json.ts";
import type { ListKind } from "../wire/protocol.ts";
import { settlesWithin } from "../wire/wait.ts";
import { Gatherer } from "./catalog/gather.ts";
import { type Naming, namingsOf, prefixesOf, SEPARATOR } from "./names.ts";
import { Resources } from "./resources.ts";
import { Server, type Surroundings } from "./server.ts";

export interface GatewayOptions {
  config: Config;
  /** `--server`: one upstream, whose names have no prefix. */
  single: boolean;
  host: Host;
  /** Names that no upstream's tool may take. */
  reserved: readonly string[];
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
  readonly servers: readonly Server[];
  readonly config: Config;
  readonly single: boolean;
  readonly gatherer = new Gatherer();
  readonly resources = new Resources(() => this.servers, this.gatherer);
  listener: GatewayListener | undefined;
  private byPrefix: Map<string, Server[]> | undefined;

  constructor({ config, single, host, reserved }: GatewayOptions) {
    this.config = config;
    this.single = single;
    const surroundings: Surroundings = {
      host,
      store: new CatalogStore(),
      listChanged: (kind) => this.listener?.listChanged(kind),
      resourceUpdated: (server, params) => this.listener?.resourceUpdated(server, params),
    };
    const namings = namingsOf(
      config.servers.map((server) => server.name),
      !single,
      reserved,
    );
    this.servers = config.servers.map((server, index) => new Server(server, namings[index] as Naming, surroundings));
  }

  server(name: string): Server | undefined {
    const wanted = name.toLowerCase();
    return this.servers.find((server) => server.name.toLowerCase() === wanted || server.naming.slug === wanted);
  }

  /** The servers that a name's prefix may stand for, longest first. Both halves of a name may hold the separator. */
  serversFor(name: string): readonly Server[] {
    if (this.single) return this.servers;
    const lower = name.toLowerCase();
    const servers: Server[] = [];
    for (
      let at = lower.indexOf(SEPARATOR, 1);
      at > 0 && at < MAX_PREFIX_LENGTH;
      at = lower.indexOf(SEPARATOR, at + 1)
    ) {
      servers.unshift(...(this.prefixes().get(lower.slice(0, at)) ?? []));
    }
    return servers;
  }

  hostChanged(what: "roots" | "logLevel"): void {
    for (const server of this.servers) server.link.running?.hostChanged(what);
  }

  async close(): Promise<void> {
    await Promise.all(
      this.servers.map(async ({ link, catalog }) => {
        if (link.running) await settlesWithin(catalog.settled(), CATALOG_GRACE_MS);
        await link.close();
      }),
    );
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
