import type { Position, Range } from "vscode-languageserver-protocol";
import { literalPattern } from "../../text/pattern.ts";
import { type Source, sourceIn, sourceLines } from "./source.ts";
import type { FileTree } from "./tree.ts";

const WORD = /[\p{ID_Continue}$]+/gu;
const COMMENT_LINE = /^\s*(\/\/|\/\*|\*(\s|\/|$)|#(\s|#|$))/;

/** The places where each text was last searched for a word. */
const lastSearch = new WeakMap<Source, { word: string; ranges: Range[] }>();

/** The word that a position is in, or just after. */
export function wordAt(source: Source, { line, character }: Position): { word: string; start: Position } | undefined {
  for (const { 0: word, index } of (sourceLines(source)[line] ?? "").matchAll(WORD)) {
    if (index <= character && character <= index + word.length) return { word, start: { line, character: index } };
  }
  return undefined;
}

/** Where a text holds the whole word. A `$` may come before it, as in templates and Svelte's stores. */
export function occurrences(source: Source, word: string): Range[] {
  const last = lastSearch.get(source);
  if (last?.word === word) return last.ranges;
  const pattern = new RegExp(`(?<!\\p{ID_Continue})${literalPattern(word)}(?![\\p{ID_Continue}$])`, "gu");
  const ranges = sourceLines(source).flatMap((text, line) =>
    [...(text.includes(word) ? text.matchAll(pattern) : [])].map(({ index }) => ({
      start: { line, character: index },
      end: { line, character: index + word.length },
    })),
  );
  lastSearch.set(source, { word, ranges });
  return ranges;
}

/** The start of a line in any file of the tree, up to a position. */
export function textBefore(tree: FileTree, path: string, { line, character }: Position): string {
  const source = sourceIn(tree, path);
  return (source && sourceLines(source)[line]?.slice(0, character)) ?? "";
}

/** Whether a name is used as a member, as in `a.name` but not `...name`. */
export function followsDot(tree: FileTree, { path, range }: { path: string; range: Range }): boolean {
  return /(?<!\.)\.$/.test(textBefore(tree, path, range.start));
}

export function isCommentLine(line: string | undefined): boolean {
  return COMMENT_LINE.test(line ?? "");
}
