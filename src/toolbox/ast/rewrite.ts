import type { Span } from "./ast-grep.ts";
import { type Piece, variablesIn } from "./template.ts";

export interface Match extends Span {
  line: number;
  captures: Record<string, Capture>;
}

export interface Capture extends Span {
  /** Where its last node starts. */
  last: number;
}

export interface Rule {
  pattern: string;
  template: Piece[];
  /** Whether captured lines move with the indentation of their new place. */
  reindent: boolean;
}

export interface Rewrite {
  result: Buffer;
  /** How many matches were replaced, those inside others included. */
  count: number;
  /** The outermost changes. */
  changes: { line: number; before: string; after: string }[];
  /** Matches that were not replaced. */
  left: { line: number; reason: string }[];
}

/** Stands for a line break inside a string while indentation is changed. No byte decodes to it. */
const FIXED_BREAK = "\u0100";
const TOKEN = /[\w\x80-\xff]+|[^\s,;\u0100]/g;

/**
 * Replaces the matches in a file. One that lies in a captured part of another is replaced there too.
 * Works on one character for each byte, so that offsets are ast-grep's and untouched bytes stay as they are.
 */
export function rewrite(bytes: Buffer, found: Match[], rule: Rule, strings: Span[] = []): Rewrite {
  const source = withFixedBreaks(bytes.toString("latin1"), strings);
  const newline = source[source.indexOf("\n") - 1] === "\r" ? "\r\n" : "\n";
  const template = rule.template.map((piece) =>
    typeof piece === "string" ? asBytes(piece).replaceAll("\n", newline) : piece,
  );
  const left: Rewrite["left"] = [];
  const matches = found
    .filter((match) => {
      const lost = lossIn(match, source, asBytes(rule.pattern));
      if (lost) left.push({ line: match.line, reason: `it would lose ${lost}, which the pattern lacks` });
      return !lost;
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
      text += rule.reindent ? value.replaceAll(`\n${indentationAt(source, capture.start)}`, `\n${wanted}`) : value;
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
    if (!replaced.has(match)) left.push({ line: match.line, reason: "it is inside another match that was replaced" });
  }
  return { result: toBuffer(result), count: replaced.size, changes, left };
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

/** ast-grep passes over an `async`, an `else` or a comment that the pattern lacks. Those must not vanish. */
function lossIn(match: Match, source: string, pattern: string): string | undefined {
  const captures = variablesIn(pattern).flatMap((name) => match.captures[name] ?? []);
  const accounted = [pattern, ...captures.map(({ start, end }) => source.slice(start, end))].join(" ");
  const counts = new Map<string, number>();
  for (const token of accounted.match(TOKEN) ?? []) counts.set(token, (counts.get(token) ?? 0) + 1);
  const matched = source.slice(match.start, match.end);
  for (const { 0: token, index } of matched.matchAll(TOKEN)) {
    const count = counts.get(token);
    if (!count) return /^(\/[/*]|#|<!--)/.test(matched.slice(index)) ? "a comment" : `"${asText(token)}"`;
    counts.set(token, count - 1);
  }
  return undefined;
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

function asBytes(text: string): string {
  return Buffer.from(text).toString("latin1");
}

function toBuffer(bytes: string): Buffer {
  return Buffer.from(bytes.replaceAll(FIXED_BREAK, "\n"), "latin1");
}

function asText(bytes: string): string {
  return toBuffer(bytes).toString();
}
