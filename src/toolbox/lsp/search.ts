// Finds definitions by name. A server's own search covers only the projects that it has loaded, and leaves out the
// symbols around a match. So the files that hold the name are outlined, and that search only narrows or adds to them.

import type { WorkspaceSymbol } from "vscode-languageserver-protocol";
import { counted, firstFew } from "../../text/count.ts";
import { messageOf } from "../../text/message.ts";
import type { ToolContext } from "../../tools/tool.ts";
import { checkReadable } from "../access.ts";
import { groupBy, pathShower } from "../answer.ts";
import { realOrSame } from "../folders.ts";
import { isWithin } from "../omc/confine.ts";
import { unlessRefused } from "./client.ts";
import { codeLanguageOf } from "./configured.ts";
import { type Definition, isLocal, namesIn, outlineIfAny, outlineOf } from "./outline.ts";
import type { WithNotes } from "./pool.ts";
import { type FileQuery, request, withFile } from "./query.ts";
import { locate, pathOf, type Source, sourceIn, sourceLines } from "./source.ts";
import { currentTree } from "./tree.ts";
import { filesThatMayHold } from "./word-index.ts";
import { occurrences } from "./words.ts";
import { byWorkspace, repositoryOf } from "./workspace.ts";

export interface Match extends Definition {
  source: Source;
  isExact: boolean;
}

/** Up to this many files that hold a name are all outlined. */
const FEW_FILES = 30;
const MAX_OUTLINED = 300;
const DECLARES =
  /\b(function\*?|class|interface|type|enum|const|let|var|def|func|fn|struct|trait|namespace)\s+$|^func .*\) $/;
const STARTS_MEMBER = /^\s*(\w+[\s*]+)*#?$/;

/** The definitions whose path ends in `symbol`, and with `similar` those whose name holds its last part. Best first. */
export async function findDefinitions(
  symbol: string,
  file: string | undefined,
  similar: boolean,
  context: ToolContext,
): Promise<WithNotes<Match[]>> {
  const names = namesIn(symbol);
  if (names.length === 0) throw new Error(`${JSON.stringify(symbol)} is not the name of a symbol`);
  const matching = (outline: Definition[], source: Source): Match[] =>
    outline.flatMap((each) => {
      const isExact = endsWith(each.names, names, (own, wanted) => own === wanted);
      return isExact || (similar && endsWith(each.names, names, holds)) ? { ...each, source, isExact } : [];
    });
  const { result, notes } = file
    ? await withFile(await locate(file, context, "file"), context, async (query) =>
        matching(await outlineOf(query), query.source),
      )
    : await searchProject(names, similar, matching, context);
  const rank = (match: Match): number => (match.isExact ? 0 : 2) + +isLocal(match);
  return { result: result.sort((a, b) => rank(a) - rank(b)), notes };
}

async function searchProject(
  names: string[],
  similar: boolean,
  matching: (outline: Definition[], source: Source) => Match[],
  context: ToolContext,
): Promise<WithNotes<Match[]>> {
  const project = realOrSame(await context.project());
  await checkReadable(project, context);
  const tree = await currentTree(repositoryOf(project, project, context.origin), context);
  const show = await pathShower(context);
  const isCode = (path: string): boolean => !!codeLanguageOf(path, context) && isWithin(project, path);
  const filesHolding = (await filesThatMayHold(tree, names.join(" "), context)).filter(isCode);
  // If no file holds the exact name, any files of a language will do to find its server, which then searches for
  // similar names.
  const seeds =
    filesHolding.length > 0 || !similar
      ? filesHolding
      : [...tree.files].flatMap(([path, { words }]) => (words && isCode(path) ? path : []));
  const found: WithNotes<Match[]> = { result: [], notes: [] };
  for (const files of groupBy(seeds, (path) => codeLanguageOf(path, context)?.id ?? "").values()) {
    const search = async (query: FileQuery): Promise<Match[]> => {
      const own = seeds === filesHolding ? files : [];
      const name = names.at(-1) ?? "";
      const isMany = own.length > FEW_FILES;
      const reported = similar || isMany ? await filesReported(query, name, similar) : [];
      const likely = isMany ? own.filter((path) => declares(sourceIn(tree, path), name)) : own;
      const paths = [
        ...new Set([...likely, ...reported.filter((path) => (similar ? isCode(path) : own.includes(path)))]),
      ];
      if (paths.length > MAX_OUTLINED)
        found.notes.push(
          `${counted(paths.length - MAX_OUTLINED, "more file")} may define it. Give a longer path, or file.`,
        );
      const matches: Match[] = [];
      for (const path of paths.slice(0, MAX_OUTLINED).sort()) {
        const source = sourceIn(tree, path);
        if (source) matches.push(...matching(await outlineIfAny(query, path), source));
      }
      return matches;
    };
    // Any server of the language can outline a file, so only that of the workspace with the most is started.
    const [main] = (await byWorkspace(files, context)).sort((a, b) => b.files.length - a.files.length);
    try {
      const { result, notes } = await withFile(main?.files[main.files.length >> 1] ?? "", context, search);
      found.result.push(...result);
      found.notes.push(...notes);
    } catch (error) {
      context.signal.throwIfAborted();
      found.notes.push(`Not searched: ${firstFew(files.map(show), 3)}. ${messageOf(error)}`);
    }
  }
  return found;
}

/** The files in which the server's own search finds the name, those with an exact match first. */
async function filesReported(query: FileQuery, name: string, similar: boolean): Promise<string[]> {
  const symbols = await unlessRefused(request<WorkspaceSymbol[] | null>(query, "workspace/symbol", { query: name }));
  const named = (test: (own: string) => boolean): string[] =>
    (symbols || []).filter((each) => test(namesIn(each.name).at(-1) ?? "")).map(({ location }) => pathOf(location.uri));
  return [...named((own) => own === name), ...(similar ? named((own) => holds(own, name)) : [])];
}

function declares(source: Source | undefined, name: string): boolean {
  if (!source) return false;
  const lines = sourceLines(source);
  return occurrences(source, name).some(({ start }) => {
    const line = lines[start.line] ?? "";
    const before = line.slice(Math.max(0, start.character - 200), start.character);
    return DECLARES.test(before) || (STARTS_MEMBER.test(before) && /[{(]\s*$/.test(line));
  });
}

function endsWith(path: string[], end: string[], same: (own: string, wanted: string) => boolean): boolean {
  return end.length <= path.length && end.every((wanted, index) => same(path.at(index - end.length) ?? "", wanted));
}

function holds(name: string, part: string): boolean {
  return name.toLowerCase().includes(part.toLowerCase());
}
