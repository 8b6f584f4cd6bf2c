// Turns the arguments that name a symbol, by position or by name, into a place in a file.
import type { Position } from "vscode-languageserver-protocol";
import { counted, firstFew } from "../../text/count.ts";
import type { ToolContext } from "../../tools/tool.ts";
import { type Answer, pathShower, withNotes } from "../answer.ts";
import { languageOf } from "./configured.ts";
import { positionText } from "./format.ts";
import { isLocal, namesIn, pathName } from "./outline.ts";
import type { WithNotes } from "./pool.ts";
import { type FileQuery, queryFile } from "./query.ts";
import { findDefinitions, type Match } from "./search.ts";
import { locate, positionIn, readSource, type Source, sourceLines } from "./source.ts";
import { occurrences, wordAt } from "./words.ts";

/** Lines count from 1, and characters from 0. */
export interface Target {
  symbol?: string;
  file?: string;
  line?: number;
  character?: number;
}

const MAX_CANDIDATES = 30;

export async function queryTarget(
  target: Target,
  context: ToolContext,
  answer: (query: FileQuery, position: Position) => Promise<Answer>,
): Promise<Answer> {
  const { symbol, file, line, character } = target;
  if (file !== undefined && line !== undefined && (symbol !== undefined || character !== undefined)) {
    const place = (source: Source): Position => placeOnLine(source, line, target);
    return queryFile(file, context, (query) => answer(query, place(query.source)), place);
  }
  if (symbol === undefined || line !== undefined || character !== undefined) {
    throw new Error("Give symbol, which file and line can narrow, or else all of file, line and character");
  }
  const { result: match, notes } = await oneDefinition({ symbol, file }, true, context);
  const answered = await queryFile(match.source.path, context, (query) => {
    if (query.source.text !== match.source.text) throw new Error(`${match.source.path} changed during the call`);
    return answer(query, match.position);
  });
  return withNotes(answered, notes);
}

/** The definition that is meant. With `anyOverload`, several definitions of one symbol count as one. */
export async function oneDefinition(
  { symbol, file, line }: Target & { symbol: string },
  anyOverload: boolean,
  context: ToolContext,
): Promise<WithNotes<Match>> {
  const { result, notes } = await findDefinitions(symbol, file, false, context);
  let matches = result.filter((each) => line === undefined || each.position.line === line - 1);
  matches = narrowed(matches, (each) => !isLocal(each));
  // A prototype in C is the same symbol as the function.
  const isPrototype = ({ source, kind, range }: Match): boolean =>
    languageOf(source.path, context)?.id === "c" &&
    (kind === "Function" || kind === "Method") &&
    sourceLines(source)[range.end.line]?.[range.end.character - 1] !== "}";
  matches = narrowed(matches, (each) => !isPrototype(each));
  const [first] = matches;
  if (!first) throw new Error([await notFound(symbol, file, line, context), ...notes].join("\n"));
  const isOverload = ({ source, parent, kind }: Match): boolean =>
    source === first.source &&
    parent === first.parent &&
    kind === first.kind &&
    !isLocal(first) &&
    ["typescript", "python"].includes(languageOf(source.path, context)?.id ?? "");
  if (matches.length === 1 || (anyOverload && matches.every(isOverload))) return { result: first, notes };

  const show = await pathShower(context);
  const lines = matches
    .slice(0, MAX_CANDIDATES)
    .map((each) => `${each.kind} ${pathName(each)} ${show(each.source.path)}:${positionText(each.position)}`);
  const more = matches.length > MAX_CANDIDATES ? ["lsp_find_symbol lists them all."] : [];
  const heading = `"${symbol}" has ${counted(matches.length, "definition")}. Give a longer path, file, or file and line:`;
  throw new Error([heading, ...lines, ...more].join("\n"));
}

/** A position is moved to the start of its word, so a printed column, which counts from 1, finds the same symbol. */
function placeOnLine(source: Source, line: number, { symbol, character }: Target): Position {
  const given = positionIn(source, line, character ?? 0);
  const word = wordAt(source, given);
  if (symbol === undefined) return word?.start ?? given;
  const name = namesIn(symbol).at(-1) ?? symbol;
  const starts = occurrences(source, name).flatMap(({ start }) => (start.line === given.line ? start : []));
  const start = character === undefined ? starts[0] : word?.word === name.replace(/^#/, "") && word.start;
  if (start) return start;
  throw new Error(
    `"${name}" is not at line ${line}${character === undefined ? "" : `, character ${character}`} of ${source.path}`,
  );
}

function narrowed(matches: Match[], test: (match: Match) => boolean): Match[] {
  return matches.some(test) ? matches.filter(test) : matches;
}

async function notFound(
  symbol: string,
  file: string | undefined,
  line: number | undefined,
  context: ToolContext,
): Promise<string> {
  const missing = `No definition of "${symbol}" was found in ${file ?? "the project"}${line ? ` on line ${line}` : ""}.`;
  const used = file && occurrences(readSource(await locate(file, context, "file")), namesIn(symbol).at(-1) ?? symbol);
  if (!used || used.length === 0) return `${missing} lsp_find_symbol also finds similar names.`;
  const lines = [...new Set(used.map(({ start }) => `${start.line + 1}`))];
  return `${missing} The name occurs there on line ${firstFew(lines, 10)}; a query takes one of them as line.`;
}
