import type { Span } from "./ast-grep.ts";
import { asBytes, asText, FIXED_BREAK, toBuffer } from "./bytes.ts";
import { hazardOf } from "./hazards.ts";
import type { Capture, Match, Rule } from "./rule.ts";
import type { Piece } from "./template.ts";

export interface Rewrite {
  result: Buffer;
  /** How many matches were replaced, those inside others included. */
  count: number;
  /** The outermost changes. */
  changes: { line: number; before: string; after: string }[];
  /** Matches that were not replaced. */
  skipped: { line: number; reason: string }[];
}

/** Replaces the matches in a file. One that lies in a captured part of another is replaced there too. */
export function rewrite(bytes: Buffer, found: Match[], rule: Rule, strings: Span[] = []): Rewrite {
  const source = withFixedBreaks(bytes.toString("latin1"), strings);
  const newline = source[source.indexOf("\n") - 1] === "\r" ? "\r\n" : "\n";
  const template = rule.template.map((piece) =>
    typeof piece === "string" ? asBytes(piece).replaceAll("\n", newline) : piece,
  );
  const skipped: Rewrite["skipped"] = [];
  const matches = found
    .filter((match) => {
      const reason = hazardOf(match, source, rule);
      if (reason) skipped.push({ line: match.line, reason });
      return !reason;
    })
    .sort((a, b) => a.start - b.start || b.end - a.end);
  const replaced = new Set<Match>();
  const changes: Rewrite["changes"] = [];

  /** A part of the source, with the matches from index `from` on replaced. */
  const render = (part: Span, from: number, isOutermost = false): string => {
    let text = "";
    let at = part.start;
    for (let index = from; index < matches.length; index++) {
      const match = matches[index] as Match;
      if (match.start >= part.end) break;
      if (match.start < at || match.end > part.end) continue;
      const before = source.slice(match.start, match.end);
      const after = withTerminator(expand(match, index), match, source, rule.pattern);
      replaced.add(match);
      if (isOutermost) changes.push({ line: match.line, before: asText(before), after: asText(after) });
      text += source.slice(at, match.start) + after;
      at = match.end;
    }
    return text + source.slice(at, part.end);
  };

  const expand = (match: Match, index: number): string => {
    const margin = indentationAt(source, match.start);
    let text = "";
    const pieces = withoutIdleCommas(template, match, source);
    for (const [place, piece] of pieces.entries()) {
      if (typeof piece === "string") {
        text += piece.replace(/\n(?!\r?\n)/g, `\n${margin}`);
        continue;
      }
      const capture = match.captures[piece.name];
      if (!capture) continue;
      const value = render(capture, index + 1);
      const wanted = indentationAt(margin + text, margin.length + text.length);
      text += rule.language.indented
        ? value.replaceAll(`\n${indentationAt(source, capture.start)}`, `\n${wanted}`)
        : value;
      const next = pieces[place + 1] as string;
      const endsLine = /^[ \t]*\r?\n/.test(next) || (place === pieces.length - 2 && !next && capture.end === match.end);
      if (endsLine || !endsInLineComment(capture, source)) continue;
      // Some grammars count the CR of a line end as part of the comment.
      text = text.replace(/\r$/, "") + newline + margin;
      pieces[place + 1] = next.trimStart();
    }
    return text;
  };

  const result = render({ start: 0, end: source.length }, 0, true);
  for (const match of matches) {
    if (!replaced.has(match))
      skipped.push({ line: match.line, reason: "it is inside another match that was replaced" });
  }
  return { result: toBuffer(result), count: replaced.size, changes, skipped };
}

/** Whatever followed such a capture on its line would become part of the comment. */
function endsInLineComment({ last, end }: Capture, source: string): boolean {
  return /^(\/\/|#)[^\n]*$/.test(source.slice(last, end)) && /[\r\n]/.test(source[end] ?? "");
}

/** `f($$$X, 0)` needs no comma if `$$$X` is nothing or ends in one, nor does `f(0, $$$X)` if it is nothing. */
function withoutIdleCommas(template: Piece[], { captures }: Match, source: string): Piece[] {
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
function withTerminator(text: string, { end, captures }: Match, source: string, pattern: string): string {
  const isCaptured = Object.values(captures).some((capture) => capture.end >= end);
  const wasTaken = source[end - 1] === ";" && !pattern.endsWith(";") && !isCaptured;
  return wasTaken && /[^;\s]$/.test(text) ? `${text};` : text;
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
