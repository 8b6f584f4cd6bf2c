import { GatewayError } from "../../gateway/error.ts";
import { messageOf } from "../../text/message.ts";
import { literalPattern } from "../../text/pattern.ts";
import { withinTime } from "../../time/time-box.ts";
import { slice } from "./page.ts";

/** A longer line, such as JSON that is all on one, is shown only around its matches. */
const WHOLE_LINE_CHARS = 400;
const AROUND_CHARS = 150;
const MAX_MATCHES = 10_000;
const GREP_MS = 2000;

/** The lines that hold `pattern`, in any letter case, as plain text or as a regular expression. */
export function grep(text: string, pattern: string): string[] {
  try {
    return withinTime(GREP_MS, () => matchingLines(text, expressionOf(pattern)));
  } catch (error) {
    throw new GatewayError(`"grep" failed: ${messageOf(error)}. Use a simpler pattern.`);
  }
}

function expressionOf(pattern: string): RegExp {
  const literal = literalPattern(pattern);
  try {
    return new RegExp(`${literal}|${new RegExp(pattern).source}`, "gim");
  } catch {
    // What is no regular expression can only be plain text.
    return new RegExp(literal, "gim");
  }
}

function matchingLines(text: string, expression: RegExp): string[] {
  const found: string[] = [];
  const endOfLine = (from: number): number => (text.indexOf("\n", from) + 1 || text.length + 1) - 1;
  let line = { number: 1, start: 0, end: endOfLine(0) };
  for (let match = expression.exec(text); match; match = expression.exec(text)) {
    if (found.length === MAX_MATCHES) return [...found, `… and more matches from offset ${match.index} on`];
    while (line.end < match.index) {
      line = { number: line.number + 1, start: line.end + 1, end: endOfLine(line.end + 1) };
    }
    const whole = line.end - line.start <= WHOLE_LINE_CHARS;
    const from = whole ? line.start : Math.max(line.start, match.index - AROUND_CHARS);
    const to = whole
      ? line.end
      : Math.min(line.end, match.index + Math.min(match[0].length, WHOLE_LINE_CHARS) + AROUND_CHARS);
    const shown = slice(text, from, to - from);
    found.push(
      `line ${line.number}, offset ${shown.start}: ${from > line.start ? "…" : ""}${shown.text}${to < line.end ? "…" : ""}`,
    );
    // A match that the edge of this excerpt cuts in two gets one of its own.
    expression.lastIndex = to === line.end ? to + 1 : to - AROUND_CHARS / 2;
  }
  return found;
}
