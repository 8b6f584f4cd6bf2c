import type { Location, Position, WorkspaceEdit } from "vscode-languageserver-protocol";
import { changesOf, isExternal, refuseExternal } from "./edit.ts";
import { compare, contains } from "./format.ts";
import { definitionsAt, inOrder, type Place, requestLocations } from "./locations.ts";
import { alsoOpen, at, type FileQuery, request, serves } from "./query.ts";
import { pathOf, sourceIn, sourceLines } from "./source.ts";
import { overridePlaces } from "./subclasses.ts";
import { findUses, leftoversOf, openLeftovers } from "./uses.ts";
import { followsDot, isCommentLine, wordAt } from "./words.ts";

type Replacement = Place & { newText: string };

/** A server's rename, taken apart. */
interface Renaming {
  replacements: Replacement[];
  /** The files that it creates, moves or deletes. */
  operations: ReturnType<typeof changesOf>;
}

const MAX_PROBES = 2000;

/** A server's rename, with the uses that the server alone would leave out. */
export async function completeRename(
  start: FileQuery,
  position: Position,
  name: string,
  newName: string,
): Promise<Renaming> {
  const { id } = start.server.launch.language;
  const isTypeScript = id === "typescript";
  let [query, origin] = [start, position];
  let renaming = isTypeScript ? await renameAt(query, origin, newName) : undefined;
  // At a use, TypeScript only gives the import an alias, and other servers may search less than from the definition.
  if (!renaming || renaming.replacements.some(({ newText }) => newText === `${name} as ${newName}`)) {
    [query, origin] = await definitionOf(start, position, name);
    renaming = await renameAt(query, origin, newName);
  }
  if (renaming.replacements.length === 0) return renaming;
  if (await openLeftovers(query, await leftoversOf(query, name, renaming.replacements))) {
    renaming = await renameAt(query, origin, newName);
  }
  const own = renaming.replacements;
  if (isTypeScript) return { ...renaming, replacements: await throughExports(query, own, name, newName) };
  if (id === "go") await refuseExternalUses(query, own, name);
  const found = id === "python" ? await withOverrides(query, origin, own, newName) : own;
  const searched = new Set(own.map(({ path }) => path));
  return { ...renaming, replacements: [...found, ...(await missedUses(query, found, searched, name, newName))] };
}

async function renameAt(query: FileQuery, position: Position, newName: string): Promise<Renaming> {
  const locationsIn = (edit: WorkspaceEdit | null): (Location & { newText: string })[] =>
    changesOf(edit).flatMap((change) =>
      "kind" in change
        ? []
        : change.edits.flatMap((each) => ("newText" in each ? { ...each, uri: change.textDocument.uri } : [])),
    );
  const edit = await requestLocations(query, "textDocument/rename", { ...at(query, position), newName }, locationsIn);
  return {
    replacements: locationsIn(edit).map(({ uri, range, newText }) => ({ path: pathOf(uri), range, newText })),
    operations: changesOf(edit).filter((change) => "kind" in change),
  };
}

/** Where the symbol is defined under this name. An alias stays where it is. */
async function definitionOf(query: FileQuery, position: Position, name: string): Promise<[FileQuery, Position]> {
  const { tree } = query.server;
  const places = await definitionsAt(query, position);
  if (places.some(({ path, range }) => path === query.source.path && contains(range, position)))
    return [query, position];
  for (const { path, range } of places) {
    const source = serves(query, path) ? sourceIn(tree, path) : undefined;
    if (!source || wordAt(source, range.start)?.word !== name) continue;
    refuseExternal(path, tree.root, query.show);
    return [await alsoOpen(query, source), range.start];
  }
  return [query, position];
}

/** TypeScript stops at `export { name }` and keeps the old name there as an alias. This goes on to the importers. */
async function throughExports(
  query: FileQuery,
  first: Replacement[],
  name: string,
  newName: string,
): Promise<Replacement[]> {
  const keyOf = ({ path, range: { start } }: Place): string => `${start.line} ${start.character} ${path}`;
  const all = new Map(first.map((each) => [keyOf(each), each]));
  for (const [key, each] of all) {
    const source = each.newText === `${newName} as ${name}` && sourceIn(query.server.tree, each.path);
    if (!source) continue;
    const { replacements } = await renameAt(await alsoOpen(query, source), each.range.start, newName);
    if (!replacements.some((other) => keyOf(other) === key && other.newText === `${name} as ${newName}`)) continue;
    all.set(key, { ...each, newText: newName });
    for (const other of replacements) if (!all.has(keyOf(other))) all.set(keyOf(other), other);
  }
  return inOrder([...all.values()]);
}

/** A method that keeps its name while the one it overrides is renamed would silently no longer be called. */
async function withOverrides(
  query: FileQuery,
  origin: Position,
  found: Replacement[],
  newName: string,
): Promise<Replacement[]> {
  const all = [...found];
  for (const { path, range } of await overridePlaces(query, origin)) {
    const source = sourceIn(query.server.tree, path);
    if (!source) continue;
    const other = await alsoOpen(query, source);
    const name = wordAt(source, range.start)?.word ?? "";
    // Pyright refuses a rename in a file that its settings leave out, where it still finds references.
    const { places } = await findUses(other, range.start);
    const own = places.filter((place) => !isExternal(place.path, query.server.tree.root));
    const named = own.filter(({ range: { start, end } }) => end.character - start.character === name.length);
    all.push(...named.map((place) => ({ ...place, newText: newName })));
  }
  return inOrder(all);
}

/**
 * When it renames a method, gopls also renames the calls of a library's interface that the method implements. The
 * result would not compile.
 */
async function refuseExternalUses(query: FileQuery, found: Replacement[], name: string): Promise<void> {
  const { tree } = query.server;
  const selected = found.filter((place) => followsDot(tree, place));
  for (const { path, range } of selected.slice(0, MAX_PROBES)) {
    const source = sourceIn(tree, path);
    const definitions = source ? await definitionsAt({ ...query, source }, range.start) : [];
    const foreign = definitions.find((each) => isExternal(each.path, tree.root));
    if (foreign)
      throw new Error(
        `${name} is tied to a method of ${foreign.path}, used at ${query.show(path)}:${range.start.line + 1}, so it must keep its name`,
      );
  }
}

/** The uses in files that the server's rename passed over, where it says that their definition is being renamed. */
async function missedUses(
  query: FileQuery,
  found: Replacement[],
  searched: Set<string>,
  name: string,
  newName: string,
): Promise<Replacement[]> {
  const isRenamed = (place: Place): boolean =>
    found.some(
      ({ path, range, newText }) =>
        path === place.path && newText === newName && compare(range.start, place.range.start) === 0,
    );
  const missed: Replacement[] = [];
  let probes = 0;
  for (const { path, source, ranges } of await leftoversOf(query, name, found)) {
    if (!source || searched.has(path) || !query.server.documents.kept.has(path)) continue;
    const other = await alsoOpen(query, source);
    for (const range of ranges) {
      if (isCommentLine(sourceLines(source)[range.start.line]) || ++probes > MAX_PROBES) continue;
      const definitions = await definitionsAt(other, range.start);
      if (definitions.length === 0 || !definitions.every(isRenamed)) continue;
      // clangd guesses a definition by name in comments and in code that is switched off, but has no hover there.
      if (await request(other, "textDocument/hover", at(other, range.start)))
        missed.push({ path, range, newText: newName });
    }
  }
  return missed;
}
