import type { Span } from "./ast-grep.ts";
import { asBytes, FIXED_BREAK, toBuffer } from "./bytes.ts";
import { reasonToSkip } from "./hazards.ts";
import type { Capture, Match, Rule } from "./rule.ts";
import { masked, openBracket } from "./scan.ts";
import type { Fix, Slot } from "./slots.ts";
import type { Piece } from "./template.ts";

/** The slots to bracket, by their keys, and the matches to leave. */
export type Fixes = Map<string | Match, Fix>;

export interface Change {
  line: number;
  before: Span;
  after: Span;
}

export interface Rewrite {
  result: Buffer;
  /** How many matches were replaced, those inside others included. */
  count: number;
  /** The outermost changes. */
  changes: Change[];
  /** In the order in which they end. */
  slots: Slot[];
  /** Matches that were not replaced. */
  skipped: { line: number; reason: string }[];
}

/** While a result is put together, these mark each slot, with its number after the first. No byte decodes to them. */
const MARKS = /\u0101(\d+)\u0102|\u0103/g;
const CHANGES_MEANING = "the result would be read differently here, and brackets cannot prevent that";

/** Replaces the matches in a file. One that lies in a captured part of another is replaced there too. */
export function rewrite(bytes: Buffer, found: Match[], rule: Rule, fixes: Fixes, strings: Span[] = []): Rewrite {
  const source = withFixedBreaks(bytes.toString("latin1"), strings);
  const newline = source[source.indexOf("\n") - 1] === "\r" ? "\r\n" : "\n";
  const template = rule.template.map((piece) =>
    typeof piece === "string" ? asBytes(piece).replaceAll("\n", newline) : piece,
  );
  const skipped: Rewrite["skipped"] = [];
  const matches = found
    .filter((match) => {
      const reason = fixes.has(match) ? CHANGES_MEANING : reasonToSkip(match, source, rule);
      if (reason) skipped.push({ line: match.line, reason });
      return !reason;
    })
    .sort((a, b) => a.start - b.start || b.end - a.end);
  const replaced = new Set<Match>();
  const changes: Change[] = [];
  const marked: Omit<Slot, "start" | "end">[] = [];
  const places = placesIn(template, rule);

  const asSlot = (text: string, match: Match, place?: number, capture?: Capture): string => {
    const isEnclosed = place === undefined ? false : places[place];
    if (rule.isCallToCall || !rule.language.brackets || isEnclosed === undefined) return text;
    const key = `${match.start}-${match.end}:${place}`;
    const isBracketed = fixes.has(key);
    const number = marked.push({ key, match, capture, isEnclosed, isBracketed }) - 1;
    return `\u0101${number}\u0102${isBracketed ? bracketed(text, rule) : text}\u0103`;
  };

  /** A part of the source, with the matches from index `from` on replaced. */
  const render = (part: Span, from: number, isOutermost = false): string => {
    let text = "";
    let at = part.start;
    for (let index = from; index < matches.length; index++) {
      const match = matches[index] as Match;
      if (match.start >= part.end) break;
      if (match.start < at || match.end > part.end) continue;
      const expanded = asSlot(expand(match, index), match);
      const after = expanded + terminatorFor(expanded.replace(MARKS, ""), match, source, rule.pattern);
      replaced.add(match);
      if (isOutermost) {
        const last = changes.at(-1);
        const start = match.start + (last ? last.after.end - last.before.end : 0);
        changes.push({
          line: match.line,
          before: match,
          after: { start, end: start + after.replace(MARKS, "").length },
        });
      }
      text += source.slice(at, match.start) + after;
      at = match.end;
    }
    return text + source.slice(at, part.end);
  };

  const expand = (match: Match, index: number): string => {
    const margin = indentationAt(source, match.start);
    let text = "";
    const pieces = withoutSpareCommas(template, match, source);
    for (const [place, piece] of pieces.entries()) {
      if (typeof piece === "string") {
        text += piece.replace(/\n(?!\r?\n)/g, `\n${margin}`);
        continue;
      }
      const capture = match.captures[piece.name];
      if (!capture) continue;
      let value = render(capture, index + 1);
      if (rule.language.indented) {
        const wanted = indentationAt(margin + text, margin.length + text.length);
        value = value.replaceAll(`\n${indentationAt(source, capture.start)}`, `\n${wanted}`);
      }
      text += asSlot(value, match, place, capture);
      const next = pieces[place + 1] as string;
      const endsLine = /^[ \t]*\r?\n/.test(next) || (place === pieces.length - 2 && !next && capture.end === match.end);
      if (endsLine || !endsInLineComment(capture, source)) continue;
      // Some grammars count the CR of a line end as part of the comment.
      text = text.replace(/\r(?=\u0103*$)/, "") + newline + margin;
      pieces[place + 1] = next.trimStart();
    }
    return text;
  };

  const slots: Slot[] = [];
  const open: Slot[] = [];
  let removed = 0;
  const result = render({ start: 0, end: source.length }, 0, true).replace(MARKS, (mark, number, at: number) => {
    const offset = at - removed;
    removed += mark.length;
    if (number) open.push({ ...(marked[Number(number)] as Slot), start: offset });
    else slots.push({ ...(open.pop() as Slot), end: offset });
    return "";
  });
  for (const match of matches) {
    if (!replaced.has(match))
      skipped.push({ line: match.line, reason: "it is inside another match that was replaced" });
  }
  return { result: toBuffer(result), count: replaced.size, changes, slots, skipped };
}

/**
 * For each meta-variable, whether it stands within brackets of the replacement. It is undefined for one in a string, a
 * comment or a name.
 */
function placesIn(template: Piece[], { language }: Rule): (boolean | undefined)[] {
  const texts = template.map((piece) => (typeof piece === "string" ? piece : "\0"));
  const code = masked(texts.join(""), language);
  let at = 0;
  return texts.map(({ length }) => {
    at += length;
    const isCode = code[at - 1] === "\0" && !/\w/.test(code[at - 2] ?? "");
    return isCode ? openBracket(code.slice(0, at)) !== undefined : undefined;
  });
}

/** Space and comments at either end stay outside the brackets. */
function bracketed(text: string, { language }: Rule): string {
  const code = masked(text, language);
  const [start, end] = [code.length - code.trimStart().length, code.trimEnd().length];
  return `${text.slice(0, start)}(${text.slice(start, end)})${text.slice(end)}`;
}

/** Whatever followed such a capture on its line would become part of the comment. */
function endsInLineComment({ last, end }: Capture, source: string): boolean {
  return /^(\/\/|#)[^\n]*$/.test(source.slice(last, end)) && /[\r\n]/.test(source[end] ?? "");
}

/** `f($$$X, 0)` needs no comma if `$$$X` is nothing or ends in one, nor does `f(0, $$$X)` if it is nothing. */
function withoutSpareCommas(template: Piece[], { captures }: Match, source: string): Piece[] {
  const pieces = [...template];
  for (const [index, piece] of template.entries()) {
    if (typeof piece === "string") continue;
    const capture = captures[piece.name];
    if (capture && source[capture.end - 1] !== ",") continue;
    const after = pieces[index + 1] as string;
    if (/^\s*,/.test(after)) pieces[index + 1] = after.replace(capture ? /^\s*,/ : /^\s*, */, "");
    else if (!capture) pieces[index - 1] = (pieces[index - 1] as string).replace(/,\s*$/, "");
  }
  return pieces;
}

/** A match can take in a semicolon that the pattern never mentioned. */
function terminatorFor(text: string, { end, captures }: Match, source: string, pattern: string): string {
  const isCaptured = Object.values(captures).some((capture) => capture.end >= end);
  const wasTaken = source[end - 1] === ";" && !pattern.endsWith(";") && !isCaptured;
  return wasTaken && /[^;\s]$/.test(text) ? ";" : "";
}

function indentationAt(text: string, offset: number): string {
  const indentation = /[ \t]*/y;
  indentation.lastIndex = offset === 0 ? 0 : text.lastIndexOf("\n", offset - 1) + 1;
  return indentation.exec(text)?.[0] ?? "";
}

function withFixedBreaks(source: string, strings: Span[]): string {
  let text = "";
  let at = 0;
  for (const { start, end } of strings.toSorted((a, b) => a.start - b.start)) {
    if (start < at) continue;
    text += source.slice(at, start) + source.slice(start, end).replaceAll("\n", FIXED_BREAK);
    at = end;
  }
  return text + source.slice(at);
}
