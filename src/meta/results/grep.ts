import { literalPattern } from "../../text/pattern.ts";
import { slice } from "./page.ts";
import { spanTest } from "./span.ts";

/** A longer line, such as JSON that is all on one, is shown only around its matches. */
const WHOLE_LINE_CHARS = 400;
const AROUND_CHARS = 150;
const MAX_MATCHES = 10_000;
/** A large text is searched part by part, and a match may reach this far into the next part. */
export const OVERLAP_CHARS = 256_000;
const PART_CHARS = 1_000_000;
/** A part grows to this length if a match may reach further. More would take too much memory, and time for each `.*`. */
const LONG_PART_CHARS = 4_000_000;

/**
 * The lines that hold `pattern`, in any letter case, as plain text or as a regular expression. It `mayMiss` if the text
 * had to be cut where a match longer than the overlap is possible.
 */
export function grep(pieces: Iterable<string>, pattern: string): { lines: string[]; mayMiss: boolean } {
  const expression = expressionOf(pattern);
  const maySpan = spanTest(expression.source);
  const found: string[] = [];
  let [partChars, mayMiss] = [PART_CHARS, false];
  // `text` is the part that is being searched, which starts at the offset `base`. Other places are relative to it.
  let [text, base, from] = ["", 0, 0];
  const line = { number: 1, start: 0, end: -1 };
  const endOfLine = (at: number): number => (text.indexOf("\n", at) + 1 || text.length + 1) - 1;
  const moveTo = (at: number): void => {
    for (; line.end < at; line.number++) {
      line.start = line.end + 1;
      line.end = endOfLine(line.start);
    }
  };
  /** Takes the matches that start before `stop`, and says whether there is room for more. */
  const search = (stop: number): boolean => {
    line.end = endOfLine(Math.max(line.start, 0));
    expression.lastIndex = from;
    for (let match = expression.exec(text); match && match.index < stop; match = expression.exec(text)) {
      if (found.length === MAX_MATCHES) {
        found.push(`… and more matches from offset ${base + match.index} on`);
        return false;
      }
      moveTo(match.index);
      const whole = line.end - line.start <= WHOLE_LINE_CHARS;
      const start = whole ? line.start : Math.max(line.start, match.index - AROUND_CHARS);
      const end = whole
        ? line.end
        : Math.min(line.end, match.index + Math.min(match[0].length, WHOLE_LINE_CHARS) + AROUND_CHARS);
      const shown = slice(text, start, end - start);
      const excerpt = `${start > line.start ? "…" : ""}${shown.text}${end < line.end ? "…" : ""}`;
      // A slice would keep all of `text` in memory, and a clone doesn't.
      found.push(structuredClone(`line ${line.number}, offset ${base + shown.start}: ${excerpt}`));
      // A match that the edge of this excerpt cuts in two gets one of its own.
      from = end === line.end ? end + 1 : end - AROUND_CHARS / 2;
      expression.lastIndex = from;
    }
    return true;
  };
  for (const piece of pieces) {
    text += piece;
    if (text.length < partChars) continue;
    const stop = text.length - OVERLAP_CHARS;
    if (maySpan(text.slice(stop))) {
      partChars = LONG_PART_CHARS;
      if (text.length < partChars) continue;
      mayMiss = true;
    }
    if (!search(stop)) return { lines: found, mayMiss };
    moveTo(stop);
    const dropped = stop - WHOLE_LINE_CHARS;
    text = text.slice(dropped);
    base += dropped;
    line.start -= dropped;
    from = Math.max(from, stop) - dropped;
  }
  search(text.length + 1);
  return { lines: found, mayMiss };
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
