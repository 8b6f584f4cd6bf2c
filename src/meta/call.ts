import { callTool, hasListedOutput } from "../gateway/call.ts";
import { GatewayError } from "../gateway/error.ts";
import type { Gateway } from "../gateway/gateway.ts";
import { resolveCall, type Target } from "../gateway/resolve.ts";
import { withNotice } from "../gateway/results.ts";
import { messageOf } from "../text/message.ts";
import type { Caller } from "../upstreams/upstream.ts";
import { RpcError } from "../wire/errors.ts";
import type { Json } from "../wire/json.ts";
import { openEnvelope, qualifiedName, readContents } from "./envelope.ts";
import { RESULT_TOOL } from "./facade/definitions.ts";
import type { Storage } from "./results/fit.ts";
import { resultRoute } from "./routes.ts";

/** The `call` tool, and with `readOnly` the `facade__read` tool: runs a tool by name. */
export async function call(gateway: Gateway, input: Json, caller: Caller, readOnly = false): Promise<Json> {
  const envelope = openEnvelope(input);
  const name = qualifiedName(envelope, (server) => !gateway.single && gateway.server(server) !== undefined);
  const target = await resolveCall(gateway, name, caller);
  if (readOnly && !target.server.tools?.policy.isReadOnly(target)) {
    throw new GatewayError(`${target.name} is not a read-only tool, so it was not run. Use call for it.`);
  }
  const { args, select } = readContents(envelope, target.name, target.server.name, target.item);
  return callForModel(gateway, readOnly ? { isUnasked: true, ...target } : target, args, caller, select);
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
    return callForModel(gateway, target, args.with({ select }), caller);
  }
  const { server } = target;
  // The built-in tools size their own answers, and what a view gets never reaches the model.
  const maxChars =
    server.builtIn || caller.reader || target.calledBy === "view" ? undefined : server.config.maxResultChars;
  const storage = (): Storage => ({
    origin: gateway.origin,
    servers: [server.entry],
    maxChars,
    route: resultRoute(gateway),
  });
  // This comes before the call, so that a malformed expression costs no run.
  const pick = select ? (await import("./results/fit.ts")).selector(select, storage()) : undefined;
  try {
    let { result, notice } = await callTool(gateway, target, args, caller);
    try {
      if (pick) result = await pick(result);
      if (maxChars && result.size > maxChars) result = await (await import("./results/fit.ts")).fit(result, storage());
    } catch (error) {
      // The tool has run, so too much of its answer is better than none.
      notice = `${notice ?? ""}\nThis is the whole result, which could not be shortened: ${messageOf(error)}`.trim();
    }
    return notice ? withNotice(result, notice, hasListedOutput(target)) : result;
  } catch (error) {
    const tooLong = error instanceof RpcError && maxChars && error.body.size > maxChars;
    if (!tooLong) throw error;
    throw await import("./results/fit.ts").then(({ fitError }) => fitError(error, storage())).catch(() => error);
  }
}
