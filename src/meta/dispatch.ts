import { GatewayError, UnknownNameError } from "../gateway/error.ts";
import type { Gateway } from "../gateway/gateway.ts";
import { toolMatcher } from "../gateway/policy.ts";
import { resolveCall, type Target } from "../gateway/resolve.ts";
import { errorResult } from "../gateway/results.ts";
import { traceUnsent } from "../gateway/trace.ts";
import { type Caller, OverLimitError } from "../upstreams/upstream.ts";
import type { Json } from "../wire/json.ts";
import { showsViews } from "../wire/protocol.ts";
import { call, callForModel } from "./call.ts";

type MetaTool = (gateway: Gateway, args: Json, caller: Caller) => Promise<Json>;

const META_TOOLS: ReadonlyMap<string, MetaTool> = new Map<string, MetaTool>([
  ["call", call],
  ["discover", async (gateway, args) => (await import("./discover.ts")).discover(gateway, args)],
  ["describe", async (gateway, args) => (await import("./describe.ts")).describe(gateway, args)],
]);

/**
 * Answers `tools/call`. What the model can act on comes back as a result; an upstream's JSON-RPC error stays one.
 * `isApproved` says that the host has asked the user about this very call, for the tool's own mark.
 */
export async function dispatch(
  gateway: Gateway,
  name: string,
  args: Json,
  caller: Caller,
  isApproved = false,
): Promise<Json> {
  const metaTool = META_TOOLS.get(name.toLowerCase());
  try {
    const mayBeView = showsViews(caller.capabilities) && gateway.upstreams.some(({ hasViews }) => hasViews);
    const byView = mayBeView ? await (await import("./apps/calls.ts")).calledByView(gateway, name, args) : undefined;
    if (metaTool && !byView) return await metaTool(gateway, args, caller);
    const found = await resolveCall(gateway, byView?.name ?? name, caller, byView !== undefined);
    const { server, item } = found;
    const target: Target = {
      calledBy: byView ? "view" : "model",
      // Some hosts run whatever is annotated read-only without asking.
      isUnasked: !isApproved && item.annotations?.readOnlyHint === true,
      // With the spread first, V8 would make a new hidden class for each call, in the old generation.
      ...found,
      needsConfirmation: isApproved ? toolMatcher(server.name, server.config.confirm)(found) : found.needsConfirmation,
    };
    return await callForModel(gateway, target, byView?.args ?? args, caller);
  } catch (error) {
    traceUnsent(gateway, (metaTool && args.get("tool")?.string) || name, args, error);
    // For the protocol, only an unknown tool in `tools/call` itself is an error of the request. A limit is one too.
    const isProtocolError = error instanceof UnknownNameError && !metaTool;
    if (error instanceof GatewayError && !isProtocolError && !(error.cause instanceof OverLimitError))
      return errorResult(error.message);
    throw error;
  }
}
