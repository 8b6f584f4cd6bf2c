// A server finds uses only in the files that it has loaded, and says nothing of the rest. So its answer is compared
// with the text of the whole repository. It is given the files that it passed over, and any that are left are named.

import { existsSync } from "node:fs";
import { basename } from "node:path";
import type { Position, Range } from "vscode-languageserver-protocol";
import { counted, firstFew } from "../../text/count.ts";
import { groupBy, type Paging, pageOf, type ShowPath } from "../answer.ts";
import { realOrSame } from "../folders.ts";
import { contains } from "./format.ts";
import { TSSERVER } from "./languages.ts";
import { type Place, placesAt } from "./locations.ts";
import { isLocal, outlineIfAny } from "./outline.ts";
import { packageFolders } from "./project-files.ts";
import { alsoOpen, type FileQuery, serves } from "./query.ts";
import { type Source, sourceIn } from "./source.ts";
import { filesThatMayHold } from "./word-index.ts";
import { occurrences, textBefore, wordAt } from "./words.ts";

/** Where a file holds a name that an answer does not account for. A file too large to read has no source. */
export interface Leftover {
  path: string;
  source: Source | undefined;
  ranges: Range[];
}

export interface Uses {
  name: string;
  places: Place[];
  leftovers: Leftover[];
}

const MAX_OPENED = 100;
const MAX_LINES_NAMED = 5;
const MAX_PATHS_NAMED = 10;

/** Every reference to the symbol at a position, its declarations included. */
export async function findUses(query: FileQuery, position: Position): Promise<Uses> {
  const name = wordAt(query.source, position)?.word ?? "";
  const ask = async (): Promise<Uses> => {
    const places = await placesAt(query, "references", position, { context: { includeDeclaration: true } });
    return { name, places, leftovers: await leftoversOf(query, name, places) };
  };
  const first = await ask();
  return (await openLeftovers(query, first.leftovers)) ? ask() : first;
}

/** The occurrences of `name` in the repository, in files of any kind, that lie in none of the places. */
export async function leftoversOf(query: FileQuery, name: string, places: Place[]): Promise<Leftover[]> {
  const { server, context } = query;
  if (!name) return [];
  const covered = groupBy(places, ({ path }) => path);
  const paths = (await isLocalVariable(query, places))
    ? [...covered.keys()]
    : await filesThatMayHold(server.tree, name, context);
  return paths.flatMap((path): Leftover | [] => {
    const source = sourceIn(server.tree, path);
    const onLine = groupBy(covered.get(path) ?? [], ({ range }) => `${range.start.line}`);
    const ranges = (source ? occurrences(source, name) : []).filter(
      ({ start }) => !onLine.get(`${start.line}`)?.some(({ range }) => contains(range, start)),
    );
    return ranges.length > 0 || !source ? { path, source, ranges } : [];
  });
}

/** Whether these are the uses of a variable that no other file can see. Only TypeScript's outline tells that. */
export async function isLocalVariable(query: FileQuery, places: Place[]): Promise<boolean> {
  const path = places[0]?.path;
  if (query.server.launch.language.id !== "typescript" || !path || places.some((place) => place.path !== path))
    return false;
  return (await outlineIfAny(query, path)).some(
    (each) =>
      /^(Variable|Constant)$/.test(each.kind) &&
      isLocal(each) &&
      places.some(({ range }) => contains(range, each.position)) &&
      /\b(const|let|var)\s+$/.test(textBefore(query.server.tree, path, each.position)),
  );
}

/** Has the server load the files of its language that hold leftovers. Says whether any was new to it. */
export async function openLeftovers(query: FileQuery, leftovers: Leftover[]): Promise<boolean> {
  const { documents, launch } = query.server;
  const sources = leftovers.flatMap(({ path, source }) => (source && serves(query, path) ? source : []));
  if (sources.length === 0) return false;
  // tsserver searches the whole project of each open file, so one file of each is enough.
  const loaded =
    launch.spec === TSSERVER ? [await query.server.projectOf(query.source.path, query.context)] : undefined;
  const kept = new Set([query.source.path]);
  let opened = false;
  for (const source of sources) {
    if (kept.size > MAX_OPENED) break;
    if (loaded?.some((files) => files.has(source.path))) continue;
    const isNew = !documents.versionOf(source.path);
    await alsoOpen(query, source);
    kept.add(source.path);
    opened ||= isNew;
    if (loaded) loaded.push(await query.server.projectOf(source.path, query.context));
    else if (isNew) await query.server.waitUntilParsed(source, query.context);
  }
  documents.kept = new Set([...kept, ...[...documents.kept].slice(0, Math.max(0, MAX_OPENED - kept.size))]);
  return opened;
}

/** A note on the places that may hold code of this language, but that a search for a name leaves out. */
export function unsearchedNotes({ server: { tree, launch }, show }: FileQuery): string[] {
  const ignored = Object.keys(launch.language.ids).flatMap((extension) => [...(tree.ignored.get(extension) ?? [])]);
  const linked = [...tree.linkedFolders].filter(
    (path) => !packageFolders(path, basename(path)) && !tree.follows(realOrSame(path)),
  );
  // What was ignored may have been deleted since.
  const paths = [...new Set([...linked, ...ignored])].filter((path, index) => index > MAX_OPENED || existsSync(path));
  const reason = "Links and what Git ignores were searched only as far as the server has loaded them";
  return paths.length > 0
    ? [`${reason}: ${firstFew(paths.slice(0, MAX_PATHS_NAMED).map(show), MAX_PATHS_NAMED, paths.length)}.`]
    : [];
}

/** A page of the leftovers, each as `file:line,line`. */
export function leftoversAnswer(
  { name, leftovers }: Omit<Uses, "places">,
  paging: Paging,
  show: ShowPath,
): { text?: string; data?: object } {
  if (leftovers.length === 0) return {};
  const files = pageOf(leftovers, paging).map(({ path, source, ranges }) => {
    const lines = [...new Set(ranges.map(({ start }) => start.line + 1))];
    const more = lines.length > MAX_LINES_NAMED ? ",…" : "";
    return source ? `${show(path)}:${lines.slice(0, MAX_LINES_NAMED).join(",")}${more}` : `${show(path)} (not read)`;
  });
  const warning = `"${name}" also occurs in ${counted(leftovers.length, "file")}, as other symbols, text or missed uses`;
  return { text: `Not covered: ${warning}:\n${files.join("\n")}`, data: { notCovered: { warning, files } } };
}
