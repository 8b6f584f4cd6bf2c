import * as z from "zod/mini";
import { GatewayError } from "../../gateway/error.ts";
import type { Gateway } from "../../gateway/gateway.ts";
import { textResult } from "../../gateway/results.ts";
import { loadResult } from "../../home/results.ts";
import { KEPT_HOURS } from "../../home/results-sweep.ts";
import { clipped } from "../../text/line.ts";
import { messageOf } from "../../text/message.ts";
import type { Json } from "../../wire/json.ts";
import { readInput } from "../input.ts";
import { checkExpression } from "../results/fit.ts";
import { OVERLAP_CHARS } from "../results/grep.ts";
import { runJob } from "../results/offload.ts";
import { DEFAULT_ANSWER_CHARS } from "./definitions.ts";

const USAGE = "facade__result({handle, offset?: integer, limit?: integer, grep?, select?})";
const MAY_MISS = `[This text is too long to search at once, so a match that spans over ${OVERLAP_CHARS} characters may be missed. Search for each of its ends.]`;
const inputSchema = z.strictObject({
  handle: z.string(),
  offset: z.optional(z.int().check(z.minimum(0))),
  limit: z.optional(z.int().check(z.minimum(1))),
  grep: z.optional(z.string()),
  select: z.optional(z.string()),
});

/** The `facade__result` tool: `select`, then `grep`, then one page of what they leave. */
export async function readResult(gateway: Gateway, args: Json): Promise<Json> {
  const input = readInput(inputSchema, args, USAGE);
  if (input.select) checkExpression(input.select);
  const stored = await loadResult(gateway.origin, input.handle.trim());
  const served = [gateway.builtIn, ...gateway.upstreams].map(({ entry }) => entry);
  const maxChars = gateway.config.facade.maxResultChars ?? DEFAULT_ANSWER_CHARS;
  const reading = await (stored && runJob("read", stored, { ...input, served, maxChars }))?.catch((error) => {
    const advice = input.grep || input.select ? ` Use a simpler ${input.grep ? '"grep"' : '"select"'}.` : "";
    throw new GatewayError(`The result is still stored, but reading it failed: ${messageOf(error)}.${advice}`);
  });
  const { page, missed, mayMiss } = reading ?? {};
  if (missed) throw new GatewayError(`The result is still stored, but ${missed}`);
  if (!page) {
    throw new GatewayError(
      `The result ${clipped(input.handle, 40)} has expired, never existed, or came from a server that is not served here. Results are kept for up to ${KEPT_HOURS} hours.`,
    );
  }
  const { text, start, end, length } = page;
  const notes = mayMiss ? [MAY_MISS] : [];
  if (input.grep && length === 0) return textResult(`No line matches "grep".`, ...notes);
  if ((input.offset ?? 0) > length) throw new GatewayError(`"offset" is past the end: there are ${length} characters.`);
  if (text.length === length) return textResult(text, ...notes);
  const next = end < length ? `Next offset: ${end}.` : "That is the end.";
  return textResult(text, `[Characters ${start} to ${end} of ${length}. ${next}]`, ...notes);
}
