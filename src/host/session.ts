import type { Config } from "../config/types.ts";
import { LIST_NAMES, LISTS } from "../gateway/catalog/fetch.ts";
import { UnknownNameError } from "../gateway/error.ts";
import { Gateway } from "../gateway/gateway.ts";
import { instructions } from "../meta/definitions.ts";
import { OWN_TOOLS } from "../meta/facade/own.ts";
import { storeListings } from "../meta/listing.ts";
import type { Caller } from "../upstreams/upstream.ts";
import { INVALID_PARAMS, METHOD_NOT_FOUND, RpcError } from "../wire/errors.ts";
import { Json } from "../wire/json.ts";
import { type IncomingRequest, Peer } from "../wire/peer.ts";
import {
  IDENTITY,
  LEGACY_VERSION,
  LEGACY_VERSIONS,
  LOG_LEVELS,
  META,
  MODERN_VERSION,
  type ServerCapabilities,
} from "../wire/protocol.ts";
import { HostState, offeredCapabilities } from "./host.ts";
import { serveLegacy } from "./legacy.ts";
import { Lists } from "./lists.ts";
import { ModernHost } from "./modern.ts";
import { RELAYS } from "./relay.ts";
import { Subscriptions } from "./subscriptions.ts";

/** Everything, because no upstream may be started to find out what it has. */
const CAPABILITIES: ServerCapabilities = {
  tools: { listChanged: true },
  prompts: { listChanged: true },
  resources: { listChanged: true, subscribe: true },
  completions: {},
  logging: {},
};

/** The conversation with the host: the handshake of either era, and where each method goes. */
export class Session {
  readonly peer: Peer;
  private readonly gateway: Gateway;
  private readonly host: HostState;
  private readonly modern: ModernHost;
  private readonly lists: Lists;
  private readonly subscriptions: Subscriptions;

  constructor(config: Config, single: boolean, send: (message: Json) => undefined) {
    this.peer = new Peer(send, {
      request: (request) => this.serve(request),
      notification: (method) => this.notified(method),
      invalid: () => true,
    });
    this.host = new HostState(this.peer);
    this.modern = new ModernHost(this.host);
    this.gateway = new Gateway({ config, single, host: this.host, own: OWN_TOOLS });
    this.subscriptions = new Subscriptions(this.host, this.gateway);
    this.lists = new Lists(this.gateway, (kind) => this.subscriptions.listChanged(kind));
    this.gateway.listener = {
      listChanged: (kind) => this.lists.changed(kind),
      resourceUpdated: (server, params) => this.subscriptions.resourceUpdated(server, params),
    };
  }

  /** Whether the host still waits for an answer. */
  get busy(): boolean {
    return this.peer.unanswered > this.subscriptions.openStreams;
  }

  configure(config: Config): void {
    this.gateway.configure(config);
    this.lists.reconfigured();
  }

  async close(): Promise<void> {
    await this.gateway.close();
    await storeListings(this.gateway);
    // Connecting to a server rewrites its catalog, which would cost the next start its digest.
    if (this.gateway.upstreams.some((server) => server.catalog.isInMemory)) {
      await (await import("../meta/searchable.ts")).storeDigests(this.gateway);
    }
  }

  private async serve(request: IncomingRequest): Promise<Json> {
    if (request.method === "initialize") return this.initialize(request.params);
    const meta = request.params.get("_meta");
    const work = (caller: Caller): Json | Promise<Json> => this.route(request, caller);
    try {
      if (meta?.get(META.version) || request.method === "server/discover") {
        return await this.modern.serve(request, meta, work);
      }
      return await serveLegacy(this.host, request, work);
    } catch (error) {
      throw error instanceof UnknownNameError ? new RpcError(INVALID_PARAMS, error.message) : error;
    }
  }

  private route(request: IncomingRequest, caller: Caller): Json | Promise<Json> {
    const { method, params } = request;
    const relay = RELAYS.get(method);
    if (relay) return relay(this.gateway, params, caller);
    const list = LIST_NAMES.find((name) => LISTS[name].method === method);
    if (list) return this.lists.answer(list);
    switch (method) {
      case "ping":
        return Json.EMPTY;
      case "server/discover":
        return Json.of({
          supportedVersions: [MODERN_VERSION],
          capabilities: CAPABILITIES,
          instructions: instructions(this.gateway),
        });
      case "subscriptions/listen":
        return this.subscriptions.listen(request);
      case "logging/setLevel":
        return this.setLogLevel(params.get("level")?.string ?? "");
      default:
        throw new RpcError(METHOD_NOT_FOUND, `Method not found: ${method}`);
    }
  }

  private initialize(params: Json): Json {
    const requested = params.get("protocolVersion")?.string ?? "";
    const protocolVersion = LEGACY_VERSIONS.includes(requested) ? requested : LEGACY_VERSION;
    this.host.legacyVersion = protocolVersion;
    this.host.capabilities = offeredCapabilities(params.get("capabilities"));
    return Json.of({
      protocolVersion,
      capabilities: CAPABILITIES,
      serverInfo: IDENTITY,
      instructions: instructions(this.gateway),
    });
  }

  private setLogLevel(level: string): Json {
    if (!LOG_LEVELS.includes(level)) {
      throw new RpcError(INVALID_PARAMS, `"level" must be one of ${LOG_LEVELS.join(", ")}.`);
    }
    this.host.logLevel = level;
    this.gateway.hostChanged("logLevel");
    return Json.EMPTY;
  }

  private notified(method: string): void {
    if (method !== "notifications/roots/list_changed") return;
    this.host.roots = undefined;
    this.gateway.hostChanged("roots");
  }
}
