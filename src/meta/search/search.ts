import type { ToolDefinition } from "../../wire/protocol.ts";
import { fitTo } from "./fit.ts";
import { addNearWords } from "./near-words.ts";
import { parseQuery } from "./query.ts";
import { type Shelf, scoreTools } from "./score.ts";
import { indexOf, toolsContaining } from "./tool-index.ts";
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

interface Match extends SearchHit {
  shelf: Shelf;
  score: number;
}

// Only so many of the best matches are judged more closely; the rest keep their order behind them.
const SHORTLIST = 60;
const CONTAINS_QUERY = 0.01;

/** Every tool that matches the query, best first. Ties keep the order of the sources. */
export function search(sources: readonly SearchSource[], text: string): SearchHit[] {
  const whole = text.trim();
  if (!whole) return [];
  const shelves = shelve(sources);
  const query = parseQuery(whole);
  addNearWords(
    query.terms,
    shelves.map((shelf) => shelf.index),
  );
  const scores = scoreTools(
    shelves,
    sources.reduce((sum, source) => sum + source.tools.length, 0),
    query.terms,
  );

  const folded = fold(whole);
  const lowered = whole.toLowerCase();
  const exact: Match[] = [];
  const matches: Match[] = [];
  sources.forEach(({ server, tools }, at) => {
    const shelf = shelves[at] as Shelf;
    for (const position of toolsContaining(shelf.index, folded))
      (scores[shelf.first + position] as number) += CONTAINS_QUERY;
    const prefix = `${server}__`.toLowerCase();
    const unprefixed = lowered.startsWith(prefix) ? lowered.slice(prefix.length) : undefined;
    tools.forEach((tool, position) => {
      const score = scores[shelf.first + position] as number;
      const name = shelf.index.names[position];
      if (name === lowered || name === unprefixed) {
        const exactness = (name === unprefixed ? 2 : 0) + (whole.endsWith(tool.name) ? 1 : 0);
        exact.push({ server, tool, shelf, score: exactness });
      } else if (score > 0) matches.push({ server, tool, shelf, score });
    });
  });

  const shortlist = matches.sort(bestFirst).splice(0, SHORTLIST);
  const fit = fitTo(query);
  for (const match of shortlist) match.score *= fit(match.tool, match.shelf.name);
  return exact
    .sort(bestFirst)
    .concat(shortlist.sort(bestFirst), matches)
    .map(({ server, tool }) => ({ server, tool }));
}

function shelve(sources: readonly SearchSource[]): Shelf[] {
  let next = 0;
  return sources.map(({ server, description = "", tools }) => {
    const first = next;
    next += tools.length;
    return { index: indexOf(tools), first, name: stemsOf(server), about: stemsOf(description) };
  });
}

function stemsOf(text: string): Set<string> {
  return new Set(wordsOf(`${text} ${splitCamelCase(text)}`).map(stemOf));
}

function bestFirst(left: Match, right: Match): number {
  return right.score - left.score;
}
