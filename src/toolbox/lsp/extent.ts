// What a server gives as a symbol's range may lack `export const` or `type` before it, a `;` after it, or all but its name.
import type { Position, Range } from "vscode-languageserver-protocol";
import type { Definition } from "./outline.ts";
import { type Source, sourceLines } from "./source.ts";
import { isCommentLine } from "./words.ts";

export interface Extent extends Range {
  /** Whether no other code is on its lines, or part of its statement. */
  isAlone: boolean;
  /** The first line of the comment that is right above it, or else its own. */
  commentLine: number;
}

const C_FAMILY = /\.([ch](pp|xx|\+\+)?|cc|hh|[it]pp|inl)$/i;
const KEYWORDS = /^\s*(?:[\w#]+[\s*]+)*$/;
const REST_OF_LINE = /^\s*,?\s*(\/\/.*|\/\*.*\*\/\s*|#.*)?$/;
/** A comment that speaks for the whole file, and so belongs to no definition. */
const FILE_COMMENT =
  /^\/\/\/\s*<reference|^#.*coding[:=]|^# (ruff|flake8|mypy|pyright):|@ts-(no)?check|@jsx|@flow|eslint-disable(?!-)|SPDX-|Copyright\b|@license/m;
/** Strings, comments, brackets and ends of lines in Python. */
const PYTHON_TOKEN = /("""|''')(?:\\.|.)*?\1|(["'])(?:\\.|[^\n])*?\2|[ \t]*#[^\n]*|\\\n|[()[\]{}\n;]|$/gs;

export function extentOf(source: Source, { range, kind, label }: Definition): Extent {
  const lines = sourceLines(source);
  let { start, end } = range;
  const isNameOnly = start.line === end.line && end.character - start.character === label.length;
  if (isNameOnly && isPython(source.path)) end = endOfStatement(lines, end);
  const before = lines[start.line]?.slice(0, start.character) ?? "";
  const startsLine = KEYWORDS.test(before);
  if (startsLine) start = { line: start.line, character: before.length - before.trimStart().length };
  if (startsLine && C_FAMILY.test(source.path)) start = withPrefixLines(lines, start);
  const semicolon = /^\s*;/.exec(lines[end.line]?.slice(end.character) ?? "")?.[0] ?? "";
  end = { line: end.line, character: end.character + semicolon.length };

  const after = lines[end.line]?.slice(end.character) ?? "";
  const isVariable = kind === "Variable" || kind === "Constant";
  const isInList =
    isVariable &&
    (/^\s*,/.test(after) || (/,\s*$/.test(lines[start.line - 1] ?? "") && !isCommentLine(lines[start.line - 1])));
  const isTuple = isNameOnly && /^\s*,/.test(lines[range.end.line]?.slice(range.end.character) ?? "") && isVariable;
  const isAlone = startsLine && REST_OF_LINE.test(after) && !isInList && !isTuple;
  return { start, end, isAlone, commentLine: startsLine ? commentStart(lines, start.line) : start.line };
}

export function isPython(path: string): boolean {
  return /\.py[iw]?$/.test(path);
}

/** The text of a definition, with its indentation. */
export function bodyOf(source: Source, definition: Definition): string {
  const { start, end, isAlone } = extentOf(source, definition);
  const lines = sourceLines(source).slice(start.line, end.line + 1);
  lines.push(lines.pop()?.slice(0, end.character) ?? "");
  return lines.join("\n").slice(isAlone ? 0 : start.character);
}

/** clangd leaves out `template <…>` and `[[…]]`. Left behind, they would silently join the next definition. */
function withPrefixLines(lines: string[], start: Position): Position {
  let first = start;
  for (let line = start.line - 1; line >= 0; line--) {
    const text = lines[line] ?? "";
    const code = text.replace(/\/\/.*|\/\*.*?\*\/|"[^"]*"/g, "");
    if (/^\s*(#|$)|[;{}]|(:|\\|\*\/)\s*$/.test(code)) break;
    if (/^\s*(template\s*<|\[\[)/.test(code)) first = { line, character: text.search(/\S/) };
  }
  return first;
}

function commentStart(lines: string[], line: number): number {
  let first = line;
  while (first > 0) {
    const above = lines[first - 1] ?? "";
    if (/\*\/\s*$/.test(above)) {
      const opening = lines.slice(0, first).findLastIndex((each) => each.includes("/*"));
      if (!/^\s*\/\*/.test(lines[opening] ?? "")) break;
      if (FILE_COMMENT.test(lines.slice(opening, first).join("\n"))) break;
      first = opening;
    } else if (/^\s*(\/\/|#(\s|:|$))/.test(above) && !FILE_COMMENT.test(above)) first--;
    else break;
  }
  return first;
}

function endOfStatement(lines: string[], from: Position): Position {
  const text = lines.slice(from.line).join("\n");
  let depth = 0;
  for (const { 0: token, index } of text.slice(from.character).matchAll(PYTHON_TOKEN)) {
    if (/^[([{]$/.test(token)) depth++;
    else if (/^[)\]}]$/.test(token) && depth > 0) depth--;
    else if (depth === 0 && /^(\s*#|[\n;)\]}]|$)/.test(token)) {
      const taken = text.slice(0, from.character + index).split("\n");
      return { line: from.line + taken.length - 1, character: taken.at(-1)?.length ?? 0 };
    }
  }
  return from;
}
