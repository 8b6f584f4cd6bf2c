import { messageOf } from "../../text/message.ts";
import { backOffMs } from "../../time/back-off.ts";
import { now, settlesWithin, sleep } from "../../time/wait.ts";
import { Cancellation } from "../../wire/cancellation.ts";
import { MISSING_CAPABILITY, RpcError, UNSUPPORTED_VERSION } from "../../wire/errors.ts";
import { type Fields, Json } from "../../wire/json.ts";
import {
  type ClientCapabilities,
  EXTENSIONS,
  IDENTITY,
  LIST_KINDS,
  META,
  MODERN_VERSION,
  NO_VIEW,
  showsViews,
  type ToolDefinition,
  withoutViews,
} from "../../wire/protocol.ts";
import type { Caller, Profile, Upstream } from "../upstream.ts";
import type { Channel } from "./channel.ts";
import type { Connection } from "./connection.ts";
import { readProfile, versionsNamedBy } from "./profile.ts";

const MAX_INPUT_ROUNDS = 100;
const EMPTY_ROUND_PAUSE_MS = 250;
const ACKNOWLEDGEMENT_MS = 2000;
const RELISTEN_MS = 1000;
const MAX_RELISTEN_MS = 60_000;
const CLIENT_INFO: Json = Json.of(IDENTITY);

/** A server of revision 2026-07-28, made to look like a legacy one. */
export class ModernUpstream implements Upstream {
  /** By resource URI; the stream of list changes has the empty key. */
  private readonly streams = new Map<string, Cancellation>();
  private readonly unacknowledged = new Map<string, () => void>();

  private constructor(
    private readonly connection: Connection,
    readonly profile: Profile,
    readonly objectionTo: Upstream["objectionTo"],
  ) {
    connection.subscribed = (uris) => {
      for (const uri of uris) this.unacknowledged.get(uri.string ?? "")?.();
    };
  }

  static async open(
    connection: Connection,
    channel: Channel,
    cancellation?: Cancellation,
    isProbe = false,
  ): Promise<ModernUpstream> {
    const params = withMeta(Json.EMPTY, connection.context.idleCaller);
    const discover = (): Promise<Json> => connection.request("server/discover", params, cancellation, isProbe);
    // While a server is being upgraded, one node may refuse the very revision that it names.
    const result = await discover().catch((refusal) =>
      versionsNamedBy(refusal).includes(MODERN_VERSION) ? discover() : Promise.reject(refusal),
    );
    const versions = result.get("supportedVersions");
    if (!versions?.items().some((version) => version.string === MODERN_VERSION)) {
      throw new RpcError(UNSUPPORTED_VERSION, `it speaks only the protocol revisions ${versions?.text ?? "[]"}`);
    }
    channel.agreed?.(MODERN_VERSION);
    const upstream = new ModernUpstream(connection, readProfile("modern", result), channel.objectionTo);
    const changing = LIST_KINDS.filter((kind) => upstream.profile.capabilities[kind]?.listChanged);
    if (changing.length > 0) {
      void upstream.listen("", Object.fromEntries(changing.map((kind) => [`${kind}ListChanged`, true])), () => {
        // What changed while no stream was open was announced to nobody.
        for (const kind of changing) connection.context.notification(`notifications/${kind}/list_changed`, Json.EMPTY);
      });
    }
    return upstream;
  }

  async request(method: string, params: Json, caller: Caller, tool?: ToolDefinition): Promise<Json> {
    if (method === "resources/subscribe") return this.subscribe(params.get("uri")?.string ?? "");
    if (method === "resources/unsubscribe") return this.unsubscribe(params.get("uri")?.string ?? "");
    let offersTasks = params.get("task") !== undefined;
    const hasView = !params.get(NO_VIEW) && showsViews(this.connection.context.launch.capabilities);
    const capabilities = hasView ? caller.capabilities : withoutViews(caller.capabilities);
    let next = params.with({ task: undefined, [NO_VIEW]: undefined });
    for (let round = 0; round < MAX_INPUT_ROUNDS; round++) {
      let result: Json;
      try {
        result = await this.connection.call(
          method,
          withMeta(next, caller, offersTasks ? withTasks(capabilities) : capabilities),
          caller,
          tool,
        );
      } catch (error) {
        // A caller that waits anyway is served sooner without a task, so it gets one only where the server insists.
        if (offersTasks || method !== "tools/call" || !needsTasks(error)) throw error;
        offersTasks = true;
        continue;
      }
      const type = result.get("resultType");
      if (!type || type.kind === "null" || type.string === "complete") return result;
      if (type.string !== "input_required") throw new Error(`its result has the unknown resultType ${type.text}`);
      const inputResponses = await gatherInput(result.get("inputRequests") ?? Json.EMPTY, caller);
      next = next.with({ inputResponses, requestState: result.get("requestState") });
    }
    throw new Error(`it asked for more input ${MAX_INPUT_ROUNDS} times in one call`);
  }

  /** Roots and log level travel with each request. */
  rootsChanged(): void {}
  setLogLevel(): void {}

  close(): Promise<void> {
    const closing = this.connection.close();
    for (const stream of this.streams.values()) stream.cancel(new Error("closed"));
    return closing;
  }

  /** Over HTTP the host's next call could overtake the stream, and the update that it causes would be lost. */
  private async subscribe(uri: string): Promise<Json> {
    if (this.streams.has(uri)) return Json.EMPTY;
    const acknowledged = new Promise<void>((resolve) => this.unacknowledged.set(uri, resolve));
    const ended = this.listen(uri, { resourceSubscriptions: [uri] }, () => {
      // It may have changed while no stream was open. The host reads it again once no further change can be missed.
      this.unacknowledged.set(uri, () => {
        this.unacknowledged.delete(uri);
        this.connection.context.notification("notifications/resources/updated", Json.of({ uri }));
      });
    });
    await settlesWithin(Promise.race([acknowledged, ended]), ACKNOWLEDGEMENT_MS);
    return Json.EMPTY;
  }

  private unsubscribe(uri: string): Json {
    this.streams.get(uri)?.cancel(new Error("unsubscribed"));
    this.streams.delete(uri);
    this.unacknowledged.delete(uri);
    return Json.EMPTY;
  }

  /** Keeps a stream of notifications open, until it is cancelled or the server refuses it. */
  private async listen(key: string, notifications: Fields, reopening?: () => void): Promise<void> {
    const stream = new Cancellation();
    const cancelled = new Promise((resolve) => stream.listen(resolve));
    this.streams.set(key, stream);
    const params = withMeta(Json.object({ notifications }), this.connection.context.idleCaller);
    for (let failures = 0; !stream.reason; failures++) {
      const openedAt = now();
      const ending = await this.connection.request("subscriptions/listen", params, stream).catch((error) => error);
      if (ending instanceof RpcError) return;
      if (now() - openedAt > backOffMs(failures, RELISTEN_MS, MAX_RELISTEN_MS)) failures = 0;
      if (!(await settlesWithin(cancelled, backOffMs(failures, RELISTEN_MS, MAX_RELISTEN_MS)))) reopening?.();
    }
  }
}

function needsTasks(error: unknown): boolean {
  return error instanceof RpcError && error.code === MISSING_CAPABILITY && error.body.mentions("tasks");
}

function withTasks(capabilities: ClientCapabilities): ClientCapabilities {
  return { ...capabilities, extensions: { ...capabilities.extensions, [EXTENSIONS.tasks]: {} } };
}

function withMeta(params: Json, caller: Caller, capabilities: ClientCapabilities = caller.capabilities): Json {
  return params.with({
    _meta: (caller.meta ?? Json.EMPTY).with({
      [META.version]: MODERN_VERSION,
      [META.capabilities]: capabilities.tasks ? { ...capabilities, tasks: undefined } : capabilities,
      [META.clientInfo]: CLIENT_INFO,
      [META.logLevel]: caller.logLevel ?? caller.defaultLogLevel,
    }),
  });
}

async function gatherInput(requests: Json, caller: Caller): Promise<Json | undefined> {
  const questions = [...requests.members()];
  if (questions.length === 0) {
    // The server only wants to be asked again.
    await sleep(EMPTY_ROUND_PAUSE_MS);
    return undefined;
  }
  const answers = questions.map(async ([key, request]): Promise<[string, Json]> => {
    const method = request.get("method")?.string ?? "";
    try {
      return [key, await caller.ask(method, request.get("params") ?? Json.EMPTY, caller.cancellation, key)];
    } catch (error) {
      // This era cannot tell a server of a refusal, and the host's own error must not pass for the server's.
      throw new Error(`it cannot go on without an answer to ${method}: ${messageOf(error)}`, { cause: error });
    }
  });
  return Json.object(Object.fromEntries(await Promise.all(answers)));
}
