import type { Caller } from "../upstreams/upstream.ts";
import type { Cancellation } from "../wire/cancellation.ts";
import { Json } from "../wire/json.ts";
import type { IncomingRequest } from "../wire/peer.ts";
import type { ClientCapabilities } from "../wire/protocol.ts";
import { type HostClient, requireCapability } from "./client.ts";
import { Progress } from "./progress.ts";

let lastElicitationId = 0;

/** Answers a request of a host that opened with `initialize`. */
export async function serveLegacy(
  client: HostClient,
  request: IncomingRequest,
  work: (caller: Caller) => Json | Promise<Json>,
): Promise<Json> {
  const caller = new LegacyCaller(client, request);
  try {
    return asLegacy(await work(caller));
  } finally {
    const gap = caller.progress.gap();
    if (gap) await gap;
  }
}

class LegacyCaller implements Caller {
  readonly defaultLogLevel = "debug";
  readonly cancellation: Cancellation;
  readonly capabilities: ClientCapabilities;
  readonly logLevel: string | undefined;
  readonly meta: Json | undefined;
  readonly progress: Progress;

  constructor(
    readonly session: HostClient,
    private readonly request: IncomingRequest,
  ) {
    this.cancellation = request.cancellation;
    this.capabilities = session.capabilities;
    this.logLevel = session.logLevel;
    this.meta = request.params.get("_meta");
    this.progress = new Progress(session, request.id, this.meta);
  }

  notify(method: string, params: Json): void {
    if (method === "notifications/progress") this.progress.report(params);
    else this.session.relay(method, params, this.session.logLevel, this.request.id);
  }

  async ask(method: string, params: Json, cancellation: Cancellation): Promise<Json> {
    if (method === "roots/list") return this.session.roots();
    requireCapability(this.capabilities, method, params);
    // The modern era dropped this id, and the legacy one requires it.
    const lacksId = params.get("mode")?.string === "url" && !params.get("elicitationId");
    const complete = lacksId ? params.with({ elicitationId: `facade-${++lastElicitationId}` }) : params;
    return this.session.peer.request(method, complete, cancellation, this.request.id);
  }
}

/** A modern server's result, in the shape that the legacy era allows. Any other passes untouched. */
function asLegacy(result: Json): Json {
  if (result.get("resultType")?.string !== "complete") return result;
  const structured = result.get("structuredContent");
  return result.with({
    resultType: undefined,
    structuredContent: structured && structured.kind !== "object" ? Json.object({ result: structured }) : structured,
  });
}
