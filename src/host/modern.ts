import type { Caller } from "../upstreams/upstream.ts";
import { INVALID_PARAMS, RESOURCE_NOT_FOUND, RpcError, UNSUPPORTED_VERSION } from "../wire/errors.ts";
import { Json } from "../wire/json.ts";
import type { IncomingRequest } from "../wire/peer.ts";
import { IDENTITY, LEGACY_VERSIONS, META, MODERN_VERSION } from "../wire/protocol.ts";
import { Dialogue } from "./dialogue.ts";
import { type HostState, offeredCapabilities } from "./host.ts";

const COMPLETE: Json = Json.of("complete");
/** The results that are a server's own, and are passed on with its own `_meta`. */
const RELAYED = new Set(["tools/call", "prompts/get", "resources/read", "completion/complete"]);

/** Answers requests of revision 2026-07-28, each of which says for itself what the host can do. */
export class ModernHost {
  /** Requests that were answered `input_required`, by the state that the host will send back. */
  private readonly waiting = new Map<string, Dialogue>();
  private lastCapabilities = "";

  constructor(private readonly host: HostState) {}

  async serve(
    request: IncomingRequest,
    meta: Json | undefined,
    work: (caller: Caller) => Json | Promise<Json>,
  ): Promise<Json> {
    if (meta?.get(META.version)) this.learn(meta);
    const { method, params } = request;
    const state = params.get("requestState")?.string;
    const dialogue =
      state === undefined ? new Dialogue(this.host, this.waiting, request, work) : this.waiting.get(state);
    if (!dialogue || (state !== undefined && !dialogue.isAbout(request))) {
      throw new RpcError(
        INVALID_PARAMS,
        "This requestState is unknown, used or expired. The request was not run again.",
      );
    }
    try {
      const result = await dialogue.round(request);
      return result.get("resultType")?.string === "input_required" ? result : completed(method, result);
    } catch (error) {
      const renumber = error instanceof RpcError && error.code === RESOURCE_NOT_FOUND && method === "resources/read";
      throw renumber ? error.with({ code: INVALID_PARAMS }) : error;
    }
  }

  private learn(meta: Json): void {
    const requested = meta.get(META.version);
    if (requested?.string !== MODERN_VERSION) {
      const data = Json.object({ requested, supported: [MODERN_VERSION, ...LEGACY_VERSIONS] });
      throw new RpcError(UNSUPPORTED_VERSION, "Unsupported protocol version").with({ data });
    }
    const declared = meta.get(META.capabilities);
    const text = declared?.text ?? "";
    if (text !== this.lastCapabilities) this.host.capabilities = offeredCapabilities(declared);
    this.lastCapabilities = text;
  }
}

function completed(method: string, result: Json): Json {
  if (method === "tools/call") return result.with({ resultType: COMPLETE });
  const cacheable = method === "server/discover" || method === "resources/read" || method.endsWith("/list");
  return result.with({
    resultType: COMPLETE,
    // Catalogs are the user's own, and can change at any time.
    ...(cacheable && { ttlMs: result.get("ttlMs") ?? 0, cacheScope: result.get("cacheScope") ?? "private" }),
    ...(!RELAYED.has(method) && { _meta: (result.get("_meta") ?? Json.EMPTY).with({ [META.serverInfo]: IDENTITY }) }),
  });
}
