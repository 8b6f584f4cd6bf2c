import { isRecord } from "../text/record.ts";
import type { Caller } from "../upstreams/upstream.ts";
import { INVALID_PARAMS, RESOURCE_NOT_FOUND, RpcError, UNSUPPORTED_VERSION } from "../wire/errors.ts";
import { Json } from "../wire/json.ts";
import type { IncomingRequest } from "../wire/peer.ts";
import { type ClientCapabilities, IDENTITY, LEGACY_VERSIONS, META, MODERN_VERSION } from "../wire/protocol.ts";
import { type HostClient, offeredCapabilities } from "./client.ts";
import { Dialogue } from "./dialogue.ts"; // deferred

const COMPLETE: Json = Json.of("complete");
/** The results that get no `_meta` of the gateway's: a server's own, and acknowledgements that must be empty. */
const RELAYED = new Set([
  "tools/call",
  "prompts/get",
  "resources/read",
  "completion/complete",
  "tasks/update",
  "tasks/cancel",
]);

/** Answers requests of revision 2026-07-28, each of which says for itself what the host can do. */
export class ModernEra {
  /** Requests that were answered `input_required`, by the state that the host will send back. */
  private readonly waiting = new Map<string, Dialogue>();
  /** Those of the latest request. */
  private declared: { text: string; capabilities: ClientCapabilities } = { text: "", capabilities: {} };

  constructor(private readonly client: HostClient) {}

  get awaitsAnswer(): boolean {
    return this.waiting.size > 0;
  }

  async serve(
    request: IncomingRequest,
    meta: Json | undefined,
    work: (caller: Caller) => Json | Promise<Json>,
  ): Promise<Json> {
    if (meta?.get(META.version)) this.learn(meta);
    const { method, params } = request;
    // A retry with a damaged state must not pass for a new request.
    const given = params.get("requestState");
    const state = given?.kind === "null" ? undefined : (given?.string ?? given?.text);
    const dialogue =
      state === undefined
        ? new Dialogue(this.client, this.declared.capabilities, this.waiting, request, work)
        : this.waiting.get(state);
    if (!dialogue || (state !== undefined && !dialogue.isAbout(request))) {
      throw new RpcError(
        INVALID_PARAMS,
        "This requestState is unknown, used or expired. The request was not run again.",
      );
    }
    try {
      const result = await dialogue.round(request);
      const type = result.get("resultType")?.string;
      return type === "input_required" || type === "task" ? result : completed(method, result);
    } catch (error) {
      const renumber = error instanceof RpcError && error.code === RESOURCE_NOT_FOUND && method === "resources/read";
      throw renumber ? error.with({ code: INVALID_PARAMS }) : error;
    }
  }

  close(): void {
    for (const dialogue of this.waiting.values()) dialogue.abandon(new Error("the host has gone"));
  }

  private learn(meta: Json): void {
    const requested = meta.get(META.version);
    if (requested?.string !== MODERN_VERSION) {
      const data = Json.object({ requested, supported: [MODERN_VERSION, ...LEGACY_VERSIONS] });
      throw new RpcError(UNSUPPORTED_VERSION, "Unsupported protocol version").with({ data });
    }
    this.client.info = meta.get(META.clientInfo);
    const declared = meta.get(META.capabilities);
    if (declared?.kind !== "object") {
      throw new RpcError(INVALID_PARAMS, `The request's "_meta" needs "${META.capabilities}", an object.`);
    }
    const { text } = declared;
    if (text === this.declared.text) return;
    this.declared = { text, capabilities: offeredCapabilities(declared) };
    // A legacy server is told once, so it is offered all that the host has ever declared.
    const all = merged(this.client.capabilities, this.declared.capabilities) as ClientCapabilities;
    if (JSON.stringify(all) !== JSON.stringify(this.client.capabilities)) this.client.capabilities = all;
  }
}

function merged(before: unknown, added: unknown): unknown {
  if (!isRecord(before) || !isRecord(added)) return before ?? added;
  const names = new Set([...Object.keys(before), ...Object.keys(added)]);
  return Object.fromEntries([...names].map((name) => [name, merged(before[name], added[name])]));
}

function completed(method: string, result: Json): Json {
  if (method === "tools/call") return result.with({ resultType: COMPLETE });
  const cacheable = ["server/discover", "resources/read", "skills/get"].includes(method) || method.endsWith("/list");
  return result.with({
    resultType: COMPLETE,
    // Catalogs are the user's own, and can change at any time.
    ...(cacheable && { ttlMs: result.get("ttlMs") ?? 0, cacheScope: result.get("cacheScope") ?? "private" }),
    ...(!RELAYED.has(method) && { _meta: (result.get("_meta") ?? Json.EMPTY).with({ [META.serverInfo]: IDENTITY }) }),
  });
}
