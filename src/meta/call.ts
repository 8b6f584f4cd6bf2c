import { callTool } from "../gateway/call.ts";
import { GatewayError } from "../gateway/error.ts";
import type { Gateway } from "../gateway/gateway.ts";
import { resolveTool } from "../gateway/resolve.ts";
import type { Caller } from "../upstreams/upstream.ts";
import { Json } from "../wire/json.ts";

/** The `call` tool: runs any tool by name. */
export async function call(gateway: Gateway, input: Json, caller: Caller): Promise<Json> {
  const name = input.get("tool")?.string;
  const args = input.get("args") ?? Json.EMPTY;
  const stray = [...input.members().keys()].some((key) => key !== "tool" && key !== "args");
  if (!name || args.kind !== "object" || stray) {
    throw new GatewayError('Usage: call({"tool": "<a name from discover>", "args": {"<parameter>": <value>}})');
  }
  return callTool(gateway, await resolveTool(gateway, name), args, caller);
}
