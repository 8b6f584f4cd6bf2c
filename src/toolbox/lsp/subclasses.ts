// Pyright has no request for implementations, so they are worked out from the references to a class.
import type { Position } from "vscode-languageserver-protocol";
import { compare } from "./format.ts";
import { definitionsAt, inOrder, type Spot } from "./locations.ts";
import { type Definition, enclosing, outlineIfAny } from "./outline.ts";
import { alsoOpen, type FileQuery } from "./query.ts";
import { type Source, sourceIn, sourceLines } from "./source.ts";
import { findUses } from "./uses.ts";

/** The subclasses of the class at a position, at any depth, or their members that override the member there. */
export async function subclassSpots(query: FileQuery, position: Position): Promise<Spot[]> {
  const [defined] = await definitionsAt(query, position);
  if (!defined) return [];
  const outline = await outlineIfAny(query, defined.path);
  const symbol = outline.find((each) => compare(each.position, defined.range.start) === 0);
  const base = symbol?.kind === "Class" ? symbol : symbol?.parent;
  if (!symbol || base?.kind !== "Class") return [];

  const classes = new Map([[base, defined.path]]);
  const spots: Spot[] = [];
  for (const [parent, parentPath] of classes) {
    const parentSource = sourceIn(query.server.tree, parentPath);
    if (!parentSource) continue;
    for (const { path, range } of (await findUses(await alsoOpen(query, parentSource), parent.position)).spots) {
      const definitions = await outlineIfAny(query, path);
      const child = enclosing(
        definitions.filter(({ kind }) => kind === "Class"),
        range.start,
      );
      const source = sourceIn(query.server.tree, path);
      if (!child || !source || classes.has(child) || !isBase(source, child, range.start)) continue;
      classes.set(child, path);
      const found =
        symbol === base ? child : definitions.find((each) => each.parent === child && each.label === symbol.label);
      if (found) spots.push({ path, range: { start: found.position, end: found.position } });
    }
  }
  return inOrder(spots);
}

/** Whether a position is in the list of a class's bases, and not in a base's type arguments or a keyword's value. */
function isBase(source: Source, { position: name }: Definition, { line, character }: Position): boolean {
  const lines = sourceLines(source).slice(name.line, line + 1);
  const before = [...lines.slice(0, -1), lines.at(-1)?.slice(0, character)].join(" ").slice(name.character);
  let flat = before;
  for (let last = ""; flat !== last; flat = flat.replace(/\[[^[\]]*\]/g, "")) last = flat;
  return /^[^\s(]+\s*\([^()[=]*$/.test(flat);
}
