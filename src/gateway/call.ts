import type { ServerSettings } from "../config/types.ts";
import type { Caller } from "../upstreams/upstream.ts";
import { Json } from "../wire/json.ts";
import type { Gateway } from "./gateway.ts";
import type { Target } from "./resolve.ts";
import { withNotice } from "./results.ts";

/** The one path by which a tool gets called, whoever asks. Returns the upstream's whole result. */
export async function callTool(gateway: Gateway, target: Target, args: Json, caller: Caller): Promise<Json> {
  const { server, item: tool } = target;
  const result = await server.request("tools/call", Json.object({ name: tool.name, arguments: args }), caller, tool);
  gateway.resources.noteLinks(server, result);
  if (!server.link.takeIdledOut()) return result;
  return withNotice(
    result,
    `Server "${server.name}" was idle and has been restarted, so any state that it held is gone.`,
    false,
  );
}

/** A host checks results against a listed output schema, which one that was cut or added to may not meet. */
export function listsOutputSchemas(settings: ServerSettings): boolean {
  return settings.maxResultChars === undefined && settings.idleStopMs === undefined;
}
