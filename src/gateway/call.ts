import type { ServerSettings } from "../config/types.ts";
import { coerce } from "../schema/coerce.ts";
import { now } from "../time/wait.ts";
import type { Caller } from "../upstreams/upstream.ts";
import { RpcError } from "../wire/errors.ts";
import { Json } from "../wire/json.ts";
import { GatewayError } from "./error.ts";
import type { Gateway } from "./gateway.ts";
import type { Target } from "./resolve.ts";
import { isErrorResult, withNotice } from "./results.ts";

/** Turns the upstream's whole result into what the caller wants of it. News about the server is added after. */
export type Present = (result: Json) => Json | Promise<Json>;

/** The one path by which a tool gets called, whoever asks: repair, confirmation, the call, and its record. */
export async function callTool(
  gateway: Gateway,
  target: Target,
  given: Json,
  caller: Caller,
  present?: Present,
): Promise<Json> {
  const { server, item: tool } = target;
  const args = coerce(given, tool.inputSchema);
  if (target.needsConfirmation) {
    const { config } = server;
    await (await import("./confirm.ts")).confirm(target.name, args, caller);
    if (server.config !== config) {
      throw new GatewayError(`${target.name} was not run: its config changed while the user was asked. Call it again.`);
    }
  }

  const startedAt = now();
  let whole: Json | undefined;
  try {
    whole = await server.request("tools/call", Json.object({ name: tool.name, arguments: args }), caller, tool);
  } catch (error) {
    const misfit = error instanceof RpcError && (await misfitOf(target, args));
    throw misfit ? error.with({ message: `${error.message}\n${misfit}` }) : error;
  } finally {
    gateway.usage.record(server.name, tool.name, now() - startedAt, !whole || isErrorResult(whole));
  }
  gateway.resources.noteLinks(server, whole);

  const isChecked = tool.outputSchema !== undefined && listsOutputSchemas(server.config);
  const misfit = isErrorResult(whole) && !server.builtIn && (await misfitOf(target, args));
  const explained = misfit ? withNotice(whole, misfit, isChecked) : whole;
  const result = present ? await present(explained) : explained;
  if (!server.link.takeIdledOut()) return result;
  return withNotice(
    result,
    `Server "${server.name}" was idle and has been restarted, so any state that it held is gone.`,
    isChecked,
  );
}

/** A host checks results against a listed output schema, which one that was cut or added to may not meet. */
export function listsOutputSchemas(settings: ServerSettings): boolean {
  return settings.maxResultChars === undefined && settings.idleStopMs === undefined;
}

/** Asked only after a refusal, because schemas are often stricter than their servers. */
async function misfitOf({ name, item }: Target, args: Json): Promise<string | undefined> {
  return (await import("../schema/misfit.ts")).describeMisfit(name, item, args);
}
