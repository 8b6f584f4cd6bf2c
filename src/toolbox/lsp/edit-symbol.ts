import { readFileSync } from "node:fs";
import type { TextEdit } from "vscode-languageserver-protocol";
import { counted, firstFew } from "../../text/count.ts";
import type { ToolContext } from "../../tools/tool.ts";
import { type Answer, withNotes } from "../answer.ts";
import { applyEdit, type PlannedEdit } from "./apply.ts";
import { refuseExternal, withEdits } from "./edit.ts";
import { type Extent, extentOf, isPython } from "./extent.ts";
import { contains } from "./format.ts";
import { indented } from "./indent.ts";
import { definitionsAt, type Place } from "./locations.ts";
import { type Definition, outlineOf, pathName } from "./outline.ts";
import { alsoOpen, type FileQuery, serves, withFile } from "./query.ts";
import type { Match } from "./search.ts";
import { type Source, sourceLines, sourceOf } from "./source.ts";
import { oneDefinition, type Target } from "./target.ts";
import { findUses, unsearchedNotes } from "./uses.ts";
import { isCommentLine, occurrences } from "./words.ts";

type Action = "replace" | "insert_before" | "insert_after" | "delete";

const PROSE = /\.(md|rst|txt|adoc)$|[\\/][A-Z]+$/;

export async function editSymbol(
  args: Target & { symbol: string; action: Action; text?: string },
  context: ToolContext,
): Promise<Answer> {
  const { action, text = "" } = args;
  if (action === "delete" && text) throw new Error("delete takes no text");
  if (action !== "delete" && !text.trim()) throw new Error(`${action} needs text`);
  const { result: match, notes } = await oneDefinition(args, false, context);
  const { path } = match.source;
  const planned = await withFile(path, context, async (query): Promise<PlannedEdit> => {
    const repository = query.server.tree.root;
    refuseExternal(path, repository, query.show);
    const before = readFileSync(path);
    if (sourceOf(path, before).text !== match.source.text)
      throw new Error(`${query.show(path)} changed during the call`);
    const extent = extentOf(match.source, match);
    const isShared = !extent.isAlone || (await outlineOf(query)).some((other) => declaresToo(match, other, extent));
    if (isShared && (action !== "replace" || !/^(Function|Method|Constructor|Class)$/.test(match.kind))) {
      throw new Error(`${pathName(match)} shares its line or statement with other code, so edit that as text`);
    }
    if (args.line === undefined) refuseIfRedefined(match);
    if (action === "replace") notes.push(...lostDecorators(match.source, extent, match.position.line, text));
    if (action === "delete") notes.push(...(await refuseIfUsed(query, match, extent)), ...unsearchedNotes(query));
    if (action !== "replace" && isNumbered(match))
      notes.push("Members of this enumeration that follow, and have no value of their own, now have other numbers.");
    const after = withEdits(before, [editOf(action, text, match.source, extent)], query.show(path));
    return { files: [{ path, before, after }], repository, name: match.names.at(-1) };
  });
  return withNotes(await applyEdit(planned.result, context), [...notes, ...planned.notes]);
}

/** Whether the statement of a variable or field declares this other one as well, as in `int a, b;`. */
function declaresToo(match: Match, other: Definition, extent: Extent): boolean {
  const isData = ({ kind }: Definition): boolean => /^(Variable|Constant|Field|Property)$/.test(kind);
  const isSibling = other.depth === match.depth && other.label !== match.label;
  return isData(match) && isData(other) && isSibling && contains(extent, other.position);
}

/** Pyright's outline has only the last definition of a name, such as a property's setter, which may not be the one meant. */
function refuseIfRedefined(match: Match): void {
  const { source, parent, position, label } = match;
  if (!isPython(source.path)) return;
  const lines = sourceLines(source);
  const others = occurrences(source, label).filter(
    ({ start }) =>
      start.line !== position.line &&
      /^\s*((async\s+)?def|class)\s+$/.test(lines[start.line]?.slice(0, start.character) ?? "") &&
      start.character === position.character &&
      (!parent || contains(parent.range, start)),
  );
  if (others.length === 0) return;
  const named = others.map(({ start }) => start.line + 1).join(", ");
  throw new Error(
    `${pathName(match)} is also defined on line ${named}. Give line ${position.line + 1} to edit the definition there, or edit another as text.`,
  );
}

/** Decorators are part of a definition, and code often still runs without one that checks a login or caches a result. */
function lostDecorators(source: Source, { start }: Extent, nameLine: number, text: string): string[] {
  const decoratorsIn = (code: string): string[] => code.match(/(?<=^\s*)@[\w.]+/gm) ?? [];
  const kept = decoratorsIn(text);
  const head = sourceLines(source).slice(start.line, nameLine + 1);
  const lost = decoratorsIn(head.join("\n")).filter((each) => !kept.includes(each));
  return lost.length > 0 ? [`The old definition had ${lost.join(", ")}, which the new text lacks.`] : [];
}

/** Whether it is in a list that counts its members, such as an enum or Go's constants after `iota`. */
function isNumbered({ source, parent, kind, position }: Match): boolean {
  if (!source.path.endsWith(".go")) return parent?.kind === "Enum";
  const lines = sourceLines(source).slice(0, position.line + 1);
  const group = lines.slice(lines.findLastIndex((line) => /^const\b/.test(line)));
  return kind === "Constant" && group.length > 1 && group.some((line) => /\biota\b/.test(line));
}

function editOf(action: Action, given: string, source: Source, { start, end, commentLine, isAlone }: Extent): TextEdit {
  const lines = sourceLines(source);
  const indent = /^\s*/.exec(lines[start.line] ?? "")?.[0] ?? "";
  const trimmed = given.replace(/^\s*\n/, "").trimEnd();
  const text = /^\s/.test(trimmed) ? trimmed : indented(trimmed, indent, source.path);
  const lineStart = (line: number): TextEdit["range"]["start"] => ({ line, character: 0 });
  const lineEnd = { line: end.line, character: lines[end.line]?.length ?? 0 };
  const isBlank = (line: number): boolean => lines[line]?.trim() === "";
  const blanksFrom = (line: number, step: number): number => (isBlank(line) ? 1 + blanksFrom(line + step, step) : 0);
  // Inserted code gets as many blank lines as the symbol has around it, but at most two.
  const [above, below] = [blanksFrom(commentLine - 1, -1), blanksFrom(end.line + 1, 1)];
  const isLast = end.line + below >= lines.length - 1;
  const gap = "\n".repeat(1 + Math.min(2, Math.max(above, isLast ? 0 : below, +(end.line > start.line))));
  switch (action) {
    case "replace": {
      if (!isAlone) return { range: { start, end }, newText: text.trimStart() };
      // Text that brings its own comment replaces the one above.
      const first = isCommentLine(text.split("\n")[0]) ? commentLine : start.line;
      return { range: { start: lineStart(first), end }, newText: text };
    }
    case "insert_before":
      return { range: { start: lineStart(commentLine), end: lineStart(commentLine) }, newText: text + gap };
    case "insert_after":
      return { range: { start: lineEnd, end: lineEnd }, newText: gap + text };
    case "delete": {
      const isCode = (line: string): boolean => /^\s*[^\s#]/.test(line);
      const head = lines.slice(0, commentLine).findLast(isCode) ?? "";
      const next = lines.slice(end.line + 1).find(isCode) ?? "";
      // A block in Python cannot be empty.
      if (isPython(source.path) && indent && /^[^#]*:\s*(#.*)?$/.test(head) && !next.startsWith(indent)) {
        return { range: { start: lineStart(commentLine), end: lineEnd }, newText: `${indent}pass` };
      }
      // The smaller of the two gaps around the definition is deleted with it. At the start or end of a file or block,
      // the gap on the inner side is deleted.
      const opensBlock = commentLine === above || /[{(:]\s*$/.test(lines[commentLine - 1] ?? "");
      const closesBlock = isLast || /^\s*[})]/.test(lines[end.line + 1] ?? "");
      const takesAbove = closesBlock || (!opensBlock && above <= below);
      const range = {
        start: lineStart(commentLine - (takesAbove ? above : 0)),
        end: lineStart(end.line + 1 + (takesAbove ? 0 : below)),
      };
      return { range, newText: "" };
    }
  }
}

/** Throws if code refers to the symbol, or holds its name and cannot be shown to mean another. Gives notes on the rest. */
async function refuseIfUsed(query: FileQuery, match: Match, extent: Extent): Promise<string[]> {
  const { places, leftovers, name } = await findUses(query, match.position);
  const whole = { start: { line: extent.commentLine, character: 0 }, end: extent.end };
  const isOwn = ({ path, range }: Place): boolean => path === match.source.path && contains(whole, range.start);
  const used = places.filter((place) => !isOwn(place));
  const mentions: Place[] = [];
  for (const { path, source, ranges } of used.length > 0 ? [] : leftovers) {
    for (const place of ranges.map((range) => ({ path, range })).filter((each) => !isOwn(each))) {
      if (!source || PROSE.test(path) || isCommentLine(sourceLines(source)[place.range.start.line]))
        mentions.push(place);
      else {
        const definitions = serves(query, path)
          ? await definitionsAt(await alsoOpen(query, source), place.range.start)
          : [];
        if (definitions.length === 0 || definitions.some(isOwn)) used.push(place);
      }
    }
  }
  const listOf = (all: Place[]): string =>
    firstFew(
      all.map(({ path, range }) => `${query.show(path)}:${range.start.line + 1}`),
      20,
    );
  if (used.length > 0) {
    throw new Error(
      `${pathName(match)} was not deleted, since ${counted(used.length, "place")} may refer to it: ${listOf(used)}`,
    );
  }
  return mentions.length > 0
    ? [`Before the edit, comments or documents mentioned "${name}" at ${listOf(mentions)}.`]
    : [];
}
