import * as z from "zod/mini";
import { GatewayError } from "../../gateway/error.ts";
import type { Gateway } from "../../gateway/gateway.ts";
import { textResult } from "../../gateway/results.ts";
import { KEPT_HOURS, loadResult } from "../../home/results.ts";
import { clipped } from "../../text/line.ts";
import { exactValue } from "../../wire/exact.ts";
import type { Json } from "../../wire/json.ts";
import { readInput } from "../input.ts";
import { type Contents, dataOf, documentOf } from "../results/contents.ts";
import { grep } from "../results/grep.ts";
import { slice } from "../results/page.ts";
import { checkExpression, select } from "../results/select.ts";
import { shapeOf } from "../results/shape.ts";
import { DEFAULT_ANSWER_CHARS } from "./definitions.ts";

const DEFAULT_PAGE_CHARS = 10_000;
/** Left free for the line that says where the page is. */
const TRAILER_CHARS = 80;
const SHAPE_CHARS = 1500;

const USAGE = "facade__result({handle, offset?: integer, limit?: integer, grep?, select?})";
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
  const sources = (stored?.get("servers")?.value ?? []) as string[];
  if (!stored || sources.some((entry) => !served.includes(entry))) {
    throw new GatewayError(
      `The result ${clipped(input.handle, 40)} has expired, never existed, or came from a server that is not served here. Results are kept for up to ${KEPT_HOURS} hours.`,
    );
  }
  const contents: Contents = {
    texts: stored.get("texts")?.value as string[],
    structured: stored.get("structured"),
    media: [],
  };
  const maxChars = Number(
    stored.get("maxChars")?.value ?? gateway.config.facade.maxResultChars ?? DEFAULT_ANSWER_CHARS,
  );

  let text = input.select ? selected(contents, input.select, maxChars) : documentOf(contents);
  if (input.grep) {
    const lines = grep(text, input.grep);
    if (lines.length === 0) return textResult(`No line matches "grep".`);
    text = lines.join("\n");
  }
  const { offset = 0, limit = input.select ? maxChars : DEFAULT_PAGE_CHARS } = input;
  if (offset > text.length) throw new GatewayError(`"offset" is past the end: there are ${text.length} characters.`);
  const page = slice(text, offset, Math.min(limit, Math.max(maxChars - TRAILER_CHARS, 1)));
  if (page.text.length === text.length) return textResult(text);
  const next = page.end < text.length ? `Next offset: ${page.end}.` : "That is the end.";
  return textResult(page.text, `[Characters ${page.start} to ${page.end} of ${text.length}. ${next}]`);
}

function selected(contents: Contents, expression: string, maxChars: number): string {
  const selection = select(contents, expression);
  if ("picked" in selection) return selection.picked;
  const shape = shapeOf(exactValue(dataOf(contents)), Math.min(SHAPE_CHARS, maxChars / 2));
  throw new GatewayError(`The result is still stored, but ${selection.missed}. Its shape: ${shape}`);
}
