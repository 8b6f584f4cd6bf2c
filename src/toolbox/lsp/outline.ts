import { LRUCache } from "lru-cache";
import type { DocumentSymbol, Position, Range, SymbolInformation } from "vscode-languageserver-protocol";
import { unlessRefused } from "./client.ts";
import { compare, contains, kindName } from "./format.ts";
import type { LanguageServer } from "./language-server.ts";
import { alsoOpen, type FileQuery, request, serves } from "./query.ts";
import { type Source, sourceIn } from "./source.ts";
import { occurrences } from "./words.ts";

/** A symbol that a file defines. */
export interface Definition {
  /** Its name as the server gives it. */
  label: string;
  /** Its name after those of the symbols around it, such as `["Router", "match"]`. */
  names: string[];
  kind: string;
  range: Range;
  /** Where its name starts. */
  position: Position;
  parent: Definition | undefined;
  /** 1 at the top of the file. */
  depth: number;
}

type Outlines = LRUCache<string, { text: string; definitions: Definition[] }>;
type Reported = DocumentSymbol | SymbolInformation;

const MAX_CACHED_CHARS = 16_000_000;
const outlines = new WeakMap<LanguageServer, Outlines>();

/** What a file defines, in the order of the text, so each symbol comes before those inside it. */
export async function outlineOf(query: FileQuery, source: Source = query.source): Promise<Definition[]> {
  const cache: Outlines =
    outlines.get(query.server) ??
    new LRUCache({ maxSize: MAX_CACHED_CHARS, sizeCalculation: ({ text }) => text.length + 1 });
  outlines.set(query.server, cache);
  const known = cache.get(source.path);
  if (known?.text === source.text) return known.definitions;
  const params = { textDocument: { uri: source.uri } };
  const reported = await request<Reported[] | null>(
    await alsoOpen(query, source),
    "textDocument/documentSymbol",
    params,
  );
  const definitions = flatten(reported ?? [], source, undefined);
  cache.set(source.path, { text: source.text, definitions });
  return definitions;
}

/** The outline of a file that an answer points into. Empty if the server has none for it. */
export async function outlineIfAny(query: FileQuery, path: string): Promise<Definition[]> {
  const source = serves(query, path) && query.server.tree.files.has(path) && sourceIn(query.server.tree, path);
  return (source && (await unlessRefused(outlineOf(query, source)))) || [];
}

/** The innermost symbol around a position, other than a local variable and the one that is named there. */
export function enclosing(outline: Definition[], position: Position): Definition | undefined {
  return outline.findLast(
    (each) =>
      contains(each.range, position) &&
      compare(each.position, position) !== 0 &&
      (isCallable(each) || each.kind === "Class" || !isLocal(each)),
  );
}

export function isLocal({ parent }: Definition): boolean {
  return parent !== undefined && (isCallable(parent) || isLocal(parent));
}

export function pathName({ names }: Definition): string {
  return names.join(".");
}

/** The names in `Router.match`, `Router/match`, `Router::match` or Go's `(*Router).match`. */
export function namesIn(path: string): string[] {
  const plain = path.replace(/^\(\*?([^)[]+)(\[.*\])?\)\./, "$1.");
  // A label such as `describe("a.b") callback` is not a path.
  return /[\s("']/.test(plain) ? [plain] : plain.split(/\.|::|\//).filter(Boolean);
}

function isCallable({ kind }: Definition): boolean {
  return kind === "Function" || kind === "Method" || kind === "Constructor";
}

function flatten(symbols: Reported[], source: Source, parent: Definition | undefined): Definition[] {
  const rangeOf = (symbol: Reported): Range => ("range" in symbol ? symbol.range : symbol.location.range);
  const all: Definition[] = [];
  for (const symbol of symbols.toSorted((a, b) => compare(rangeOf(a).start, rangeOf(b).start))) {
    const range = rangeOf(symbol);
    // The older form of the answer is a flat list.
    const outer = "range" in symbol ? parent : all.findLast((each) => contains(each.range, range.end));
    const own = namesIn(symbol.name);
    const definition: Definition = {
      label: symbol.name,
      names: [...(outer?.names ?? []), ...own],
      kind: kindName(symbol.kind),
      range,
      position: namePosition(source, own.at(-1), "range" in symbol ? symbol.selectionRange : range, range),
      parent: outer,
      depth: (outer?.depth ?? 0) + 1,
    };
    all.push(definition, ...flatten(("children" in symbol && symbol.children) || [], source, definition));
  }
  return all;
}

/**
 * Where a symbol's name starts. Some servers give the range of the whole definition in place of the name's, as for an
 * overload.
 */
export function namePosition(source: Source, name: string | undefined, selection: Range, whole: Range): Position {
  const { start, end } = selection;
  const isWhole = compare(start, whole.start) === 0 && compare(end, whole.end) === 0;
  if (!name || !isWhole || (start.line === end.line && end.character - start.character === name.length)) return start;
  return occurrences(source, name).find((each) => contains(whole, each.start))?.start ?? start;
}
