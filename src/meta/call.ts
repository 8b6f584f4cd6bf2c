import { callTool } from "../gateway/call.ts";
import { GatewayError } from "../gateway/error.ts";
import type { Gateway } from "../gateway/gateway.ts";
import { resolveTool, type Target } from "../gateway/resolve.ts";
import type { Caller } from "../upstreams/upstream.ts";
import { RpcError } from "../wire/errors.ts";
import type { Json } from "../wire/json.ts";
import { openEnvelope, qualifiedName, readContents } from "./envelope.ts";
import { RESULT_TOOL } from "./facade/definitions.ts";

/** The `call` tool, and with `readOnly` the `facade__read` tool: runs a tool by name. */
export async function call(gateway: Gateway, input: Json, caller: Caller, readOnly = false): Promise<Json> {
  const envelope = openEnvelope(input);
  const target = await resolveTool(
    gateway,
    qualifiedName(envelope, (name) => !gateway.single && gateway.server(name) !== undefined),
  );
  if (readOnly && !target.server.tools?.policy.isReadOnly(target)) {
    throw new GatewayError(`${target.name} is not a read-only tool, so it was not run. Use call for it.`);
  }
  const { args, select } = readContents(envelope, target.name, target.server.name, target.item);
  return callForModel(gateway, target, args, caller, select);
}

/** Calls a tool whose result goes into the model's context: only what `select` picks, and within the server's size. */
export async function callForModel(
  gateway: Gateway,
  target: Target,
  args: Json,
  caller: Caller,
  select?: string,
): Promise<Json> {
  // It selects from the whole stored result, where we would see only its first page.
  if (select && target.name === RESULT_TOOL && !args.get("select")) {
    return callTool(gateway, target, args.with({ select }), caller);
  }
  // The built-in tools size their own answers.
  const maxChars = target.server.builtIn || caller.reader ? undefined : target.server.config.maxResultChars;
  if (!select && !maxChars) return callTool(gateway, target, args, caller);
  // Before the call, so that a malformed expression costs no run.
  const pick = select ? (await import("./results/select.ts")).selector(select, maxChars) : undefined;
  return callTool(gateway, target, args, caller, async (whole) => {
    const result = pick ? await pick(whole) : whole;
    return maxChars && result.size > maxChars ? (await import("./results/fit.ts")).fit(result, maxChars) : result;
  }).catch(async (error) => {
    const tooLong = error instanceof RpcError && maxChars && error.body.size > maxChars;
    throw tooLong ? await (await import("./results/fit.ts")).fitError(error, maxChars) : error;
  });
}
