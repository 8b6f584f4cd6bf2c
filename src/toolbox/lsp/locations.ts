import type { Location, LocationLink, Position, Range } from "vscode-languageserver-protocol";
import { unlessRefused } from "./client.ts";
import { compare } from "./format.ts";
import { at, type FileQuery, request, serves } from "./query.ts";
import { pathOf, sourceIn } from "./source.ts";

/** A location whose file is a path, since only paths can be compared. */
export interface Place {
  path: string;
  range: Range;
}

type Targets = Location | (Location | LocationLink)[] | null;

/**
 * A request whose answer points into other files. A server that reads one for itself may count its BOM as a
 * character, and a rename would then damage its first line. So it is given the text of such files, and asked again.
 */
export async function requestLocations<Result>(
  query: FileQuery,
  method: string,
  params: object,
  locationsIn: (result: Result) => Partial<Location>[],
): Promise<Result> {
  const { server, context } = query;
  const result = await request<Result>(query, method, params);
  const suspects = locationsIn(result).flatMap(({ uri, range }) =>
    uri && range?.start.line === 0 && range.start.character > 0 ? pathOf(uri) : [],
  );
  let opened = false;
  for (const path of new Set(suspects)) {
    const source = !server.documents.versionOf(path) && serves(query, path) ? sourceIn(server.tree, path) : undefined;
    if (!source?.hasBom) continue;
    await server.open(source, context);
    opened = true;
  }
  return opened ? request(query, method, params) : result;
}

/** The places that a `textDocument/` method gives for a position, in order and each once. */
export async function placesAt(query: FileQuery, method: string, position: Position, more?: object): Promise<Place[]> {
  const found = await requestLocations(query, `textDocument/${method}`, { ...at(query, position), ...more }, targetsOf);
  return inOrder(targetsOf(found).map(({ uri, range }) => ({ path: pathOf(uri), range })));
}

/** None where the server knows of no symbol, which some say with an error. */
export async function definitionsAt(query: FileQuery, position: Position): Promise<Place[]> {
  return (await unlessRefused(placesAt(query, "definition", position))) ?? [];
}

export function inOrder<Item extends Place>(places: Item[]): Item[] {
  const order = (a: Place, b: Place): number =>
    a.path === b.path ? compare(a.range.start, b.range.start) : a.path < b.path ? -1 : 1;
  return places
    .toSorted(order)
    .filter((place, index, all) => index === 0 || order(all[index - 1] as Place, place) !== 0);
}

function targetsOf(found: Targets): Location[] {
  return [found ?? []]
    .flat()
    .map((each) => ("targetUri" in each ? { uri: each.targetUri, range: each.targetSelectionRange } : each));
}
