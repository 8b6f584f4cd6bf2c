import type { ToolDefinition } from "../../wire/protocol.ts";
import { fitTo } from "./fit.ts";
import { addNearWords } from "./near-words.ts";
import { parseQuery } from "./query.ts";
import { remember } from "./remember.ts";
import { type Shelf, scoreTools } from "./score.ts";
import { indexOf, toolsContaining } from "./tool-index.ts";
import { SCORE } from "./weights.ts";
import { fold, splitCamelCase, stemOf, wordsOf } from "./words.ts";

export interface SearchSource {
  server: string;
  /** The user's few words on the server. */
  description?: string;
  /** Indexed once for each array, so pass a new array when the catalog changes. */
  tools: readonly ToolDefinition[];
}

export interface SearchHit {
  server: string;
  tool: ToolDefinition;
}

interface Match {
  hit: SearchHit;
  shelf: Shelf;
  score: number;
}

// Only so many of the best matches are judged as a whole; the rest keep their order behind them.
const SHORTLIST = 40;
// Enough to be a match, and too little to outrank one on words.
const CONTAINS_QUERY = 0.01;

const stemsIn = remember((text) => wordsOf(`${text} ${splitCamelCase(text)}`).map(stemOf));

/** Every tool that matches the query, best first. Ties keep the order of the sources; a blank query matches nothing. */
export function search(sources: readonly SearchSource[], text: string): SearchHit[] {
  const whole = text.trim();
  if (!whole) return [];
  const shelves = shelve(sources);
  const indexes = shelves.map((shelf) => shelf.index);
  const lexicons = shelves.flatMap((shelf) => [shelf.words, shelf.index.heads]);
  const query = parseQuery(whole, (stem) => lexicons.some((lexicon) => lexicon.has(stem)));
  addNearWords(query.terms, indexes, lexicons);
  const total = indexes.reduce((sum, index) => sum + index.size, 0);
  const { exact, others } = matchesOf(sources, shelves, scoreTools(shelves, total, query.terms), whole);

  const shortlist = others.sort(bestFirst).splice(0, SHORTLIST);
  const fit = fitTo(query);
  for (const match of shortlist) match.score *= fit(match.hit.tool, match.shelf);
  return exact
    .sort(bestFirst)
    .concat(shortlist.sort(bestFirst), others)
    .map((match) => match.hit);
}

function shelve(sources: readonly SearchSource[]): Shelf[] {
  let next = 0;
  return sources.map(({ server, description = "", tools }) => {
    const words = new Map<string, number>();
    for (const stem of stemsIn(description)) words.set(stem, SCORE.serverDescription);
    for (const stem of stemsIn(server)) words.set(stem, 1);
    const first = next;
    next += tools.length;
    return { index: indexOf(tools), first, words };
  });
}

/** The tools that the query names exactly, and the others that have a score or contain it. */
function matchesOf(
  sources: readonly SearchSource[],
  shelves: Shelf[],
  scores: Float64Array,
  query: string,
): { exact: Match[]; others: Match[] } {
  const folded = fold(query);
  const lowered = query.toLowerCase();
  const exact: Match[] = [];
  const others: Match[] = [];
  sources.forEach(({ server, tools }, at) => {
    const shelf = shelves[at] as Shelf;
    const { first, index } = shelf;
    for (const position of toolsContaining(index, folded)) (scores[first + position] as number) += CONTAINS_QUERY;
    const prefix = `${server}__`.toLowerCase();
    const unprefixed = lowered.startsWith(prefix) ? lowered.slice(prefix.length) : undefined;
    for (let position = 0; position < tools.length; position++) {
      const tool = tools[position] as ToolDefinition;
      const score = scores[first + position] as number;
      const name = index.names[position];
      if (name === lowered || name === unprefixed) {
        // `server__tool` beats a tool that is itself so named, and the same case beats another.
        const exactness = (name === unprefixed ? 2 : 0) + (query.endsWith(tool.name) ? 1 : 0);
        exact.push({ hit: { server, tool }, shelf, score: exactness });
      } else if (score > 0) others.push({ hit: { server, tool }, shelf, score });
    }
  });
  return { exact, others };
}

function bestFirst(left: Match, right: Match): number {
  return right.score - left.score;
}
