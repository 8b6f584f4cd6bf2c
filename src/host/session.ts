import { LIST_NAMES } from "../cache/catalog.ts";
import type { Config } from "../config/types.ts";
import { UnknownNameError } from "../gateway/error.ts";
import { Gateway, type GatewayOptions } from "../gateway/gateway.ts";
import { keepResultsSwept } from "../home/results-sweep.ts";
import { instructions } from "../meta/definitions.ts";
import { OWN_TOOLS } from "../meta/facade/own.ts";
import { LISTS } from "../pool/catalog/fetch.ts";
import { type Caller, OverLimitError } from "../upstreams/upstream.ts";
import { INVALID_PARAMS, RpcError } from "../wire/errors.ts";
import { Json } from "../wire/json.ts";
import { type IncomingRequest, Peer } from "../wire/peer.ts";
import {
  declaresTasks,
  EXTENSIONS,
  IDENTITY,
  LEGACY_VERSION,
  LEGACY_VERSIONS,
  LOG_LEVELS,
  META,
  MODERN_VERSION,
  type ServerCapabilities,
} from "../wire/protocol.ts";
import { HostClient, offeredCapabilities } from "./client.ts";
import { serveLegacy } from "./legacy.ts";
import { HostLists } from "./lists.ts";
import { ModernEra } from "./modern.ts";
import type { Outlet } from "./outlet.ts";
import { Subscriptions } from "./subscriptions.ts";
import type { Task } from "./tasks/task.ts";
import type { HostTasks, TaskHooks } from "./tasks/tasks.ts";

/** Everything, because no upstream may be started to find out what it has. */
const CAPABILITIES: ServerCapabilities = {
  tools: { listChanged: true },
  prompts: { listChanged: true },
  resources: { listChanged: true, subscribe: true },
  completions: {},
  logging: {},
};

/** Expired results go even if no new one is stored, but not during start-up. */
const FIRST_SWEEP_MS = 1000;
const NOW: Promise<void> = Promise.resolve();
const LIST_BY_METHOD = new Map(LIST_NAMES.map((name) => [LISTS[name].method, name]));
const LEGACY_TASKS: ServerCapabilities = { tasks: { list: {}, cancel: {}, requests: { tools: { call: {} } } } };
const MODERN_EXTENSIONS: ServerCapabilities = {
  extensions: { [EXTENSIONS.tasks]: {}, [EXTENSIONS.skills]: { directoryRead: true }, [EXTENSIONS.apps]: {} },
};

/** The path of a call is loaded when the first one comes, since a start needs none of it. */
let relay: typeof import("./relay.ts").relay | undefined;

export interface SessionOptions extends Pick<GatewayOptions, "pool" | "origin" | "config" | "checkConfig" | "single"> {
  outlet: Outlet;
  taskHooks?: TaskHooks;
  /** Hears of a request that is about to fail, without having run, because its user is at a limit. */
  overLimit?: (id: Json) => void;
}

/** The conversation with one host: the handshake of either era, and where each method goes. */
export class Session {
  readonly peer: Peer<Json>;
  readonly gateway: Gateway;
  private readonly client: HostClient;
  private readonly modern: ModernEra;
  private readonly lists: HostLists;
  private readonly subscriptions: Subscriptions;
  private tasks: HostTasks | undefined;
  private readonly taskHooks: SessionOptions["taskHooks"];
  private readonly overLimit: SessionOptions["overLimit"];
  private isConfigChecked = false;

  constructor({ outlet, taskHooks, overLimit, ...options }: SessionOptions) {
    this.taskHooks = taskHooks;
    this.overLimit = overLimit;
    this.peer = new Peer<Json>(outlet.send, {
      request: (request) => this.serve(request),
      notification: (method) => this.notified(method),
      invalid: () => true,
      replyContext: (message) => message.get("id"),
    });
    this.client = new HostClient(this.peer, outlet.backpressure);
    this.modern = new ModernEra(this.client);
    this.gateway = new Gateway({
      ...options,
      client: this.client,
      own: OWN_TOOLS,
      listChanged: (kind) => this.lists.changed(kind),
      resourceUpdated: (server, params) => this.subscriptions.resourceUpdated(server, params),
    });
    this.subscriptions = new Subscriptions(this.client, this.gateway);
    this.lists = new HostLists(this.gateway, this.client, (kind) => this.subscriptions.listChanged(kind));
    setTimeout(keepResultsSwept, FIRST_SWEEP_MS, options.origin).unref();
  }

  /** Its tasks that are open, or have a result to fetch. */
  get heldTasks(): Task[] {
    return this.tasks?.table.all ?? [];
  }

  /** Whether a modern host has been asked a question, and has yet to come back with the answer. */
  get awaitsAnswer(): boolean {
    return this.modern.awaitsAnswer;
  }

  /** Whether the host still waits for an answer. */
  get busy(): boolean {
    return this.peer.unanswered > this.subscriptions.openStreams;
  }

  configure(config: Config): void {
    this.gateway.configure(config);
    this.lists.reconfigured();
  }

  /** Cancels its open requests, and gives its servers back to the pool. */
  close(): Promise<void> {
    this.peer.end(new Error("the host has gone"));
    this.modern.close();
    this.tasks?.table.close();
    keepResultsSwept(this.gateway.origin);
    return this.gateway.close();
  }

  /** For a request whose id need not be unique in the session. Any other goes to `peer`. */
  async serve(request: IncomingRequest): Promise<Json> {
    this.checkConfig();
    if (request.method === "initialize") return this.initialize(request.params);
    const meta = request.params.get("_meta");
    const work = (caller: Caller): Json | Promise<Json> =>
      this.concernsTasks(request, caller) ? this.routeTask(request, caller) : this.route(request, caller);
    try {
      if (meta?.get(META.version) || request.method === "server/discover") {
        return await this.modern.serve(request, meta, work);
      }
      return await serveLegacy(this.client, request, work);
    } catch (error) {
      return this.rethrow(request, error);
    }
  }

  /** Requests that are read together were all sent before the first one's check, and so need no other. */
  private checkConfig(): void {
    if (this.isConfigChecked) return;
    this.gateway.checkConfig();
    this.isConfigChecked = true;
    void NOW.then(this.forgetCheck);
  }

  private readonly forgetCheck = (): void => {
    this.isConfigChecked = false;
  };

  private concernsTasks({ method, params }: IncomingRequest, { isModern }: Caller): boolean {
    if (!isModern && this.client.legacyVersion !== LEGACY_VERSION) return false;
    if (method === "tools/call") return isModern ? declaresTasks(params) : params.get("task")?.kind === "object";
    return (
      method.startsWith("tasks/") ||
      (method === "subscriptions/listen" && !!params.get("notifications")?.get("taskIds"))
    );
  }

  private async routeTask(request: IncomingRequest, caller: Caller): Promise<Json> {
    const { HostTasks } = await import("./tasks/tasks.ts");
    this.tasks ??= new HostTasks(this.client, this.taskHooks);
    if (request.cancellation.reason) throw request.cancellation.reason;
    if (request.method !== "tools/call") this.taskHooks?.inherit(this.tasks.table, caller);
    if (request.method === "subscriptions/listen") return this.subscriptions.listen(request, caller, this.tasks);
    return this.tasks.serve(request, caller, (each) =>
      Promise.resolve(this.route(request, each)).catch((error) => this.rethrow(request, error)),
    );
  }

  private rethrow({ id }: IncomingRequest, error: unknown): never {
    if (error instanceof Error && error.cause instanceof OverLimitError) this.overLimit?.(id);
    throw error instanceof UnknownNameError ? new RpcError(INVALID_PARAMS, error.message) : error;
  }

  private route(request: IncomingRequest, caller: Caller): Json | Promise<Json> {
    const { method, params } = request;
    const list = LIST_BY_METHOD.get(method);
    if (list) return this.lists.answer(list, caller);
    switch (method) {
      case "ping":
        return Json.EMPTY;
      case "server/discover":
        return Json.of({
          supportedVersions: [MODERN_VERSION, ...LEGACY_VERSIONS],
          capabilities: { ...CAPABILITIES, ...MODERN_EXTENSIONS },
          instructions: instructions(this.gateway),
        });
      case "subscriptions/listen":
        return this.subscriptions.listen(request, caller);
      case "logging/setLevel":
        return this.setLogLevel(params.get("level")?.string ?? "");
      default:
        return relay
          ? relay(this.gateway, method, params, caller)
          : import("./relay.ts").then((loaded) => {
              relay = loaded.relay;
              return relay(this.gateway, method, params, caller);
            });
    }
  }

  private initialize(params: Json): Json {
    const requested = params.get("protocolVersion")?.string ?? "";
    const protocolVersion = LEGACY_VERSIONS.includes(requested) ? requested : LEGACY_VERSION;
    this.client.legacyVersion = protocolVersion;
    const hasTasks = protocolVersion === LEGACY_VERSION;
    this.client.hasTasks = hasTasks && params.get("capabilities")?.get("tasks") !== undefined;
    this.client.info = params.get("clientInfo");
    this.client.capabilities = offeredCapabilities(params.get("capabilities"), hasTasks);
    return Json.of({
      protocolVersion,
      capabilities: { ...CAPABILITIES, ...(hasTasks && LEGACY_TASKS) },
      serverInfo: IDENTITY,
      instructions: instructions(this.gateway),
    });
  }

  private setLogLevel(level: string): Json {
    if (!LOG_LEVELS.includes(level)) {
      throw new RpcError(INVALID_PARAMS, `"level" must be one of ${LOG_LEVELS.join(", ")}.`);
    }
    this.client.logLevel = level;
    for (const { instance } of this.gateway.upstreams)
      if (!instance?.launch.isShared) instance?.link.running?.setLogLevel(level);
    return Json.EMPTY;
  }

  private notified(method: string): void {
    if (method !== "notifications/roots/list_changed") return;
    this.client.forgetRoots();
    for (const server of this.gateway.upstreams) server.lease?.rootsChanged();
    this.lists.reconfigured();
  }
}
