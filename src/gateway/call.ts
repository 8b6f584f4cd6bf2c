import { coerce } from "../schema/coerce.ts";
import { isRecord } from "../text/record.ts";
import { now } from "../time/wait.ts";
import type { Caller } from "../upstreams/upstream.ts";
import { RpcError } from "../wire/errors.ts";
import { Json } from "../wire/json.ts";
import { NO_VIEW, showsViews, UNASKED } from "../wire/protocol.ts";
import { GatewayError } from "./error.ts";
import type { Gateway } from "./gateway.ts";
import { listsOutputSchemas, viewOf } from "./policy.ts";
import { request } from "./request.ts";
import { resolveCall, type Target } from "./resolve.ts";
import { isErrorResult, withNotice } from "./results.ts";
import { trace } from "./trace.ts";

export interface Called {
  result: Json;
  /** What the gateway has to say beside the result, such as that the server lost its state. */
  notice: string | undefined;
}

/** The one path by which a tool gets called, whoever asks: repair, confirmation, the call, and its record. */
export async function callTool(gateway: Gateway, target: Target, given: Json, caller: Caller): Promise<Called> {
  const { server, item: tool, toolset } = target;
  if (toolset && !toolset.isChecked) {
    toolset.isChecked = true;
    for (const warning of gateway.unmatchedGlobs(server)) server.warn(warning);
  }
  const lacksView = !target.calledBy && showsViews(caller.capabilities) && server.hasViews;
  const isModern = lacksView && server.catalog?.era === "modern";
  // A legacy server cannot be told that this one call shows no view, and might wait for it.
  if (lacksView && !isModern && viewOf(tool)) {
    throw new GatewayError(
      `${target.name} shows a view, so it was not run from here. Call the tool ${target.listedName} directly.`,
    );
  }
  const args = coerce(given, tool.inputSchema);
  if (target.needsConfirmation) await confirmUnchanged(gateway, target, args, caller);

  const startedAt = now();
  const traced = gateway.tracers.size > 0 && { call: ++gateway.lastCall, server: server.name, tool: target.name, args };
  if (traced) trace(gateway, traced);
  let result: Json | undefined;
  let failure: unknown;
  let hasFailed = true;
  try {
    result = await (server.builtIn
      ? gateway.own.call(gateway, tool.name, args, caller)
      : request(
          server,
          "tools/call",
          Json.object({
            name: tool.name,
            arguments: args,
            _meta: metaOf(target),
            task: taskOf(target, caller),
            [NO_VIEW]: isModern || undefined,
          }),
          caller,
          tool,
        ));
    hasFailed = isErrorResult(result);
  } catch (error) {
    failure = error;
    if (error instanceof RpcError && !server.builtIn) {
      // State that the server has lost is often the very cause of its error.
      const notes = [await misfitOf(target, args), server.lostState.takeNotice(server.name)].filter(Boolean);
      if (notes.length > 0) failure = error.with({ message: [error.message, ...notes].join("\n") });
    }
    throw failure;
  } finally {
    const ms = now() - startedAt;
    // With the spread first, V8 would make a new hidden class for each call, in the old generation.
    if (traced) trace(gateway, { ms, result, error: failure, ...traced });
    gateway.usage.record(server, tool.name, ms, hasFailed);
  }
  const noting = gateway.resources.noteLinks(server, result);
  if (noting) await noting;
  const misfit = hasFailed && !server.builtIn && !namesMisfit(result, target) && (await misfitOf(target, args));
  return {
    result: misfit ? withNotice(result, misfit, hasListedOutput(target)) : result,
    notice: server.lostState.takeNotice(server.name),
  };
}

/** Lets the server make a task where the tool needs one, or the host takes one. A modern server marks no tools. */
function taskOf({ item, server }: Target, { task }: Caller): Json | undefined {
  const support = isRecord(item.execution) && item.execution.taskSupport;
  if (support === "required") return task ?? Json.EMPTY;
  return task && (support === "optional" || server.catalog?.era === "modern") ? task : undefined;
}

/** The built-in tools, which a module may offer too, read less for a call that the user knows nothing of. */
function metaOf({ isUnasked, needsConfirmation, server }: Target): object | undefined {
  const { upstream } = server.config;
  return isUnasked && !needsConfirmation && upstream && ("builtin" in upstream || "module" in upstream)
    ? { [UNASKED]: true }
    : undefined;
}

/** Whether the host checks the tool's results against a schema. */
export function hasListedOutput({ server, item }: Target): boolean {
  return item.outputSchema !== undefined && listsOutputSchemas(server.config);
}

/** The user may take minutes, and what they agreed to must still be what runs. */
async function confirmUnchanged(gateway: Gateway, target: Target, args: Json, caller: Caller): Promise<void> {
  const { server, name, item } = target;
  const { config, lease } = server;
  await (await import("./confirm.ts")).confirm(name, args, caller);
  gateway.checkConfig();
  const refusal = (what: string): GatewayError =>
    new GatewayError(`${name} was not run: its ${what} changed while the user was asked. Call it again.`);
  if (server.config !== config || server.lease !== lease) throw refusal("config");
  if (
    JSON.stringify((await resolveCall(gateway, name, caller, target.calledBy === "view")).item) !== JSON.stringify(item)
  )
    throw refusal("definition");
}

/** The toolbox and the user's own tools check their arguments themselves, and say what is wrong. */
function namesMisfit(result: Json, { item }: Target): boolean {
  // A huge error would hold up the others while it is decoded.
  const text = result.size < 1e6 ? result.get("content")?.items()[0]?.get("text")?.string : undefined;
  return text?.startsWith(`Invalid arguments for ${item.name}:\n✖`) === true;
}

/** Asked only after a refusal, because schemas are often stricter than their servers. */
async function misfitOf({ name, item }: Target, args: Json): Promise<string | undefined> {
  return (await import("../schema/misfit.ts")).describeMisfit(name, item, args);
}
