import pLimit from "p-limit";
import * as z from "zod/mini";
import type { Gateway } from "../../gateway/gateway.ts";
import { errorResult, withNotice } from "../../gateway/results.ts";
import { clipped } from "../../text/line.ts";
import { messageOf } from "../../text/message.ts";
import type { Caller } from "../../upstreams/upstream.ts";
import { Json } from "../../wire/json.ts";
import { bufferOf } from "../../wire/transfer.ts";
import { DEFAULT_ANSWER_CHARS } from "../facade/definitions.ts";
import { readInput } from "../input.ts";
import { fit } from "../results/fit.ts";
import { resultRoute } from "../routes.ts";
import { ScriptCalls } from "./calls.ts";
import { LIMITS } from "./messages.ts";
import { execute } from "./sandbox.ts";

const inputSchema = z.strictObject({ code: z.string().check(z.maxLength(LIMITS.codeChars)) });
const running = pLimit(LIMITS.scriptsAtOnce);

/** The `facade__run` tool: runs a script, and answers with what it returned and logged. */
export async function runScript(gateway: Gateway, args: Json, caller: Caller): Promise<Json> {
  const { code } = readInput(inputSchema, args, "facade__run({code}), where code is the body of an async function");
  const maxChars = caller.reader ? undefined : (gateway.config.facade.maxResultChars ?? DEFAULT_ANSWER_CHARS);
  const calls = new ScriptCalls(gateway, caller);
  const fitted = (result: Json): Promise<Json> =>
    fit(result, { origin: gateway.origin, servers: [...calls.servers], maxChars, route: resultRoute(gateway) });
  const unlisten = caller.cancellation.listen((reason) => calls.cancellation.cancel(reason));
  const log: string[] = [];
  const logged = (): string[] => (log.length > 0 ? [`Log:\n${log.join("\n")}`] : []);
  try {
    const { content, unseen } = await running(() => execute(code, calls, log));
    const remarks = [...unseenLines(unseen), ...calls.notices, ...logged()].join("\n");
    // The value alone is stored if it is too long, so that it stays JSON for `select`.
    const value = await fitted(Json.object({ content: Json.checked(bufferOf(content)) }));
    return remarks ? await fitted(withNotice(value, remarks, false)) : value;
  } catch (error) {
    calls.cancellation.cancel(new Error("the script failed"));
    return fitted(
      errorResult([`The script failed: ${messageOf(error)}`, calls.report(), ...calls.notices, ...logged()].join("\n")),
    );
  } finally {
    unlisten();
  }
}

function unseenLines(errors: string[]): string[] {
  if (errors[0] === undefined) return [];
  const subject = errors.length === 1 ? "A call that was" : `${errors.length} calls that were`;
  return [`${subject} not awaited failed: ${clipped(errors[0], 500)}`];
}
