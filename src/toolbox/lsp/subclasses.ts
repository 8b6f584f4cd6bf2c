// Pyright has no request for implementations, and renames no overrides. Both are worked out from the classes' headers.
import type { Position } from "vscode-languageserver-protocol";
import { isExternal } from "./edit.ts";
import { compare } from "./format.ts";
import { definitionsAt, inOrder, type Place } from "./locations.ts";
import { type Definition, enclosing, outlineIfAny, outlineOf, pathName } from "./outline.ts";
import { alsoOpen, type FileQuery, serves } from "./query.ts";
import { type Source, sourceIn, sourceLines } from "./source.ts";
import { findUses } from "./uses.ts";

/** A definition, in its open file. */
interface Found {
  query: FileQuery;
  symbol: Definition;
  outline: Definition[];
}

/** A class's header is looked for in so many lines. */
const HEADER_LINES = 20;

/** The subclasses of the class at a position, at any depth, or their members that override the member there. */
export async function subclassPlaces(query: FileQuery, position: Position): Promise<Place[]> {
  const [found] = await definedAt(query, position);
  return found ? placesInSubclasses(found) : [];
}

/** The members that must be renamed with the one at a position: those it overrides, and all that override any of them. */
export async function overridePlaces(query: FileQuery, position: Position): Promise<Place[]> {
  const [start] = await definedAt(query, position);
  const owner = start?.symbol.parent;
  if (!start || owner?.kind !== "Class" || start.symbol.kind === "Class") return [];
  const members = [start];
  const classes = new Map([[owner, { ...start, symbol: owner }]]);
  for (const each of classes.values()) {
    for (const base of await basesOf(each)) {
      if (classes.has(base.symbol)) continue;
      classes.set(base.symbol, base);
      const symbol = memberOf(base.outline, base.symbol, start.symbol.label);
      if (!symbol) continue;
      const { source, server, show } = base.query;
      if (isExternal(source.path, server.tree.root)) {
        throw new Error(
          `${pathName(start.symbol)} overrides ${pathName(symbol)} of ${show(source.path)}, so it must keep its name`,
        );
      }
      members.push({ ...base, symbol });
    }
  }
  const places = members.slice(1).map((each) => placeOf(each.query.source.path, each.symbol));
  for (const member of members) places.push(...(await placesInSubclasses(member)));
  return inOrder(places);
}

async function definedAt(query: FileQuery, position: Position): Promise<Found[]> {
  const found: Found[] = [];
  for (const { path, range } of await definitionsAt(query, position)) {
    const source = serves(query, path) && sourceIn(query.server.tree, path);
    if (!source) continue;
    const outline = await outlineOf(query, source);
    const symbol = outline.find((each) => compare(each.position, range.start) === 0);
    if (symbol) found.push({ query: await alsoOpen(query, source), symbol, outline });
  }
  return found;
}

async function basesOf({ query, symbol }: Found): Promise<Found[]> {
  const { line: first } = symbol.position;
  const bases: Found[] = [];
  for (const [offset, text] of sourceLines(query.source)
    .slice(first, first + HEADER_LINES)
    .entries()) {
    for (const { index } of text.matchAll(/\p{ID_Continue}+(?=\s*([,)[]|$))/gu)) {
      const position = { line: first + offset, character: index };
      if (compare(position, symbol.position) > 0 && isBase(query.source, symbol, position))
        bases.push(...(await definedAt(query, position)));
    }
  }
  return bases.filter((base) => base.symbol.kind === "Class");
}

function memberOf(outline: Definition[], owner: Definition, name: string): Definition | undefined {
  return outline.find((each) => each.parent === owner && each.label === name);
}

function placeOf(path: string, { position }: Definition): Place {
  return { path, range: { start: position, end: position } };
}

async function placesInSubclasses({ query, symbol }: Found): Promise<Place[]> {
  const base = symbol.kind === "Class" ? symbol : symbol.parent;
  if (base?.kind !== "Class") return [];
  const classes = new Map([[base, query.source.path]]);
  const places: Place[] = [];
  for (const [parent, parentPath] of classes) {
    const parentSource = sourceIn(query.server.tree, parentPath);
    if (!parentSource) continue;
    for (const { path, range } of (await findUses(await alsoOpen(query, parentSource), parent.position)).places) {
      const definitions = await outlineIfAny(query, path);
      const child = enclosing(
        definitions.filter(({ kind }) => kind === "Class"),
        range.start,
      );
      const source = sourceIn(query.server.tree, path);
      if (!child || !source || classes.has(child) || !isBase(source, child, range.start)) continue;
      classes.set(child, path);
      const found = symbol === base ? child : memberOf(definitions, child, symbol.label);
      if (found) places.push(placeOf(path, found));
    }
  }
  return inOrder(places);
}

/** Whether a position is in the list of a class's bases, and not in a base's type arguments or a keyword's value. */
function isBase(source: Source, { position: name }: Definition, { line, character }: Position): boolean {
  const lines = sourceLines(source).slice(name.line, line + 1);
  const before = [...lines.slice(0, -1), lines.at(-1)?.slice(0, character)].join(" ").slice(name.character);
  let flat = before;
  for (let last = ""; flat !== last; flat = flat.replace(/\[[^[\]]*\]/g, "")) last = flat;
  return /^[^\s(:]+\s*\([^()[=]*$/.test(flat);
}
