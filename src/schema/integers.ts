import { isLargeInteger, replacingNumbers } from "../wire/exact.ts";
import { Json } from "../wire/json.ts";
import type { ToolDefinition } from "../wire/protocol.ts";

// A double cannot hold an integer past 2^53. In a tool's definition a nearby double stands in for each, so that
// schemas stay plain data, and a table under this key has the digits that take its place on the way out.
export const DIGITS = "mcp-facade/digits";

const MAX_STAND_IN = 1e300;

/** A tool's definition from its JSON text. */
export function parseTool(text: string): unknown {
  if (!/\d{16}|mcp-facade/.test(text) || !text.startsWith("{")) return JSON.parse(text);
  const digits: Record<string, string> = {};
  const standIns = new Map<string, string>();
  /** The last stand-in that was taken for the integers which round to one double. */
  const taken = new Map<number, number>();
  const standInFor = (integer: string): string => {
    const rounded = Math.max(-MAX_STAND_IN, Math.min(MAX_STAND_IN, Number(integer)));
    let near = taken.get(rounded) ?? rounded;
    while (digits[near]) near *= 1 + Number.EPSILON;
    taken.set(rounded, near);
    digits[near] = integer;
    standIns.set(integer, `${near}`);
    return `${near}`;
  };
  const { [DIGITS]: _, ...tool } = JSON.parse(
    replacingNumbers(text, (number) =>
      isLargeInteger(number) ? (standIns.get(number) ?? standInFor(number)) : undefined,
    ),
  );
  return standIns.size > 0 ? { ...tool, [DIGITS]: digits } : tool;
}

/** The definition as JSON text, with the digits that its server wrote. */
export function toolText({ [DIGITS]: digits, ...tool }: ToolDefinition, indent?: number): string {
  const text = JSON.stringify(tool, null, indent);
  return digits ? replacingNumbers(text, (number) => (digits as Record<string, string>)[number]) : text;
}

/** The same for a result of `tools/list`. */
export function toolsResult(tools: ToolDefinition[]): Json {
  return Json.object({ tools: Json.array(tools.map((tool) => Json.parse(toolText(tool), 0))) });
}

/** The same for words that quote the tool's schema. */
export function withDigits(words: string, tool: ToolDefinition): string {
  const digits = tool[DIGITS] as Record<string, string> | undefined;
  return digits ? words.replace(/-?\d+(\.\d+)?(e\+\d+)?/g, (number) => digits[number] ?? number) : words;
}
