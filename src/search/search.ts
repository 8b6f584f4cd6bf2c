import { memoize } from "./memoize.ts";
import { addNearWords } from "./near-words.ts";
import { parseQuery } from "./query.ts";
import { rerankerFor } from "./rerank.ts";
import { type ServerTools, scoreTools } from "./score.ts";
import { type ToolIndex, toolsContaining } from "./tool-index.ts";
import { RERANK, SCORE, WEAK } from "./weights.ts";
import { fold, splitCamelCase, stemOf, wordsOf } from "./words.ts";

export interface SearchSource {
  server: string;
  /** The user's few words on the server. */
  description?: string;
  builtIn?: boolean;
  index: ToolIndex;
}

export interface Match {
  /** The place of its server among the sources. */
  source: number;
  /** The place of the tool in that server's index. */
  position: number;
  score: number;
}

export interface Found {
  matches: Match[];
  /** Whether even the best match accounts for little of the query. */
  isWeak: boolean;
  /** The words of the query that nothing has, in any variant. */
  unmatched: string[];
}

// Only so many of the best matches are reranked; the others keep their order behind them.
const SHORTLIST = 40;
// Enough to be a match, and too little to outrank one on words.
const CONTAINS_QUERY = 0.01;

const stemsIn = memoize((text) => wordsOf(`${text} ${splitCamelCase(text)}`).map(stemOf));

/** Every tool that matches the query, best first. Ties keep the order of the sources; a blank query matches nothing. */
export function search(sources: readonly SearchSource[], text: string): Found {
  const whole = text.trim();
  if (!whole) return { matches: [], isWeak: true, unmatched: [] };
  const servers = numberTools(sources);
  const indexes = servers.map((server) => server.index);
  const lexicons = servers.flatMap((server) => [server.words, server.index.heads]);
  const query = parseQuery(whole, (stem) => lexicons.some((lexicon) => lexicon.has(stem)));
  addNearWords(query.terms, indexes, lexicons);
  const total = indexes.reduce((sum, index) => sum + index.size, 0);
  const { scores, ideal, unmatched } = scoreTools(servers, total, query.terms);
  const { exact, others } = matchesOf(servers, scores, whole);

  const shortlist = others.sort(bestFirst).splice(0, SHORTLIST);
  const factorOf = rerankerFor(query);
  for (const match of shortlist) {
    match.score *= factorOf(servers[match.source] as ServerTools, match.position);
    if (sources[match.source]?.builtIn) match.score *= 1 - RERANK.builtIn;
  }
  const matches = exact.sort(bestFirst).concat(shortlist.sort(bestFirst), others);
  const words = query.terms.filter((term) => term.stem).length;
  const needed =
    ideal * Math.min(1, WEAK.words / words) * (unmatched.length > 0 ? WEAK.belowWithUnmatched : WEAK.below);
  return {
    matches,
    isWeak: exact.length === 0 && (matches[0]?.score ?? 0) <= needed,
    // The kind of a value, such as "url", is a term that nobody typed.
    unmatched: unmatched.map((term) => term.word).filter((word) => fold(whole).includes(word)),
  };
}

function numberTools(sources: readonly SearchSource[]): ServerTools[] {
  let next = 0;
  return sources.map(({ server, description = "", index }) => {
    const words = new Map<string, number>();
    for (const stem of stemsIn(description)) words.set(stem, SCORE.serverDescription);
    for (const stem of stemsIn(server)) words.set(stem, 1);
    const first = next;
    next += index.size;
    return { name: server, index, first, words };
  });
}

/** The tools that the query names exactly, and the others that have a score or contain it. */
function matchesOf(servers: ServerTools[], scores: Float64Array, query: string): { exact: Match[]; others: Match[] } {
  const folded = fold(query);
  const lowered = query.toLowerCase();
  const exact: Match[] = [];
  const others: Match[] = [];
  servers.forEach(({ name: server, index, first }, source) => {
    const prefix = `${server}__`.toLowerCase();
    const unprefixed = lowered.startsWith(prefix) ? lowered.slice(prefix.length) : undefined;
    for (const position of toolsContaining(index, folded)) (scores[first + position] as number) += CONTAINS_QUERY;
    for (let position = 0; position < index.size; position++) {
      const score = scores[first + position] as number;
      const spelt = index.names[position] as string;
      const name = spelt.length <= lowered.length && spelt.toLowerCase();
      if (name === lowered || name === unprefixed) {
        // `server__tool` beats a tool that is itself so named, and the same case beats another.
        const exactness = (name === unprefixed ? 2 : 0) + (query.endsWith(spelt) ? 1 : 0);
        exact.push({ source, position, score: exactness });
      } else if (score > 0) others.push({ source, position, score });
    }
  });
  return { exact, others };
}

function bestFirst(left: Match, right: Match): number {
  return right.score - left.score;
}
