import { COUNT_BITS } from "./lexicon.ts";
import { memoize } from "./memoize.ts";
import { addNearWords } from "./near-words.ts";
import { parseQuery, type Term } from "./query.ts";
import { rerankerFor } from "./rerank.ts";
import { type ServerTools, scoreTools } from "./score.ts";
import { NAME, type ToolIndex, toolsContaining } from "./tool-index.ts";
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
  /** The best ones, up to the limit. */
  matches: Match[];
  total: number;
  /** Whether even the best match accounts for little of the query. */
  isWeak: boolean;
  /** The words of the query that nothing has, in any variant. */
  unmatched: string[];
}

// Only so many of the best matches are reranked; the others keep their order behind them.
const SHORTLIST = 40;
// The score for containing the query as text. It makes a tool a match, but ranks it below every match on words.
const CONTAINS_QUERY = 0.01;

const stemsIn = memoize((text) => wordsOf(`${text} ${splitCamelCase(text)}`).map(stemOf));

/** The tools that match the query, best first. Ties keep the order of the sources; a blank query matches nothing. */
export function search(
  sources: readonly SearchSource[],
  text: string,
  limit: number = Number.POSITIVE_INFINITY,
): Found {
  const whole = text.trim();
  if (!whole) return { matches: [], total: 0, isWeak: true, unmatched: [] };
  const servers = numberTools(sources);
  const isKnown = (stem: string): boolean =>
    servers.some(({ words, index }) => words.has(stem) || index.heads.has(stem));
  const query = parseQuery(whole, isKnown);
  addNearWords(query.terms, servers, isKnown);
  const tools = servers.reduce((sum, { index }) => sum + index.size, 0);
  const { scores, ideal, unmatched } = scoreTools(servers, tools, query.terms);
  addContaining(servers, scores, fold(whole), query.terms);
  const exact = exactMatches(servers, whole);
  for (const { source, position } of exact) scores[(servers[source] as ServerTools).first + position] = 0;
  const { best: others, count } = bestMatches(servers, scores, Math.max(limit, SHORTLIST));

  const shortlist = others.splice(0, SHORTLIST);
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
    matches: matches.slice(0, limit),
    total: exact.length + count,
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

function addContaining(servers: ServerTools[], scores: Float64Array, query: string, terms: Term[]): void {
  // A text that contains the query has its inner words whole, and if one of those counts, the tool has a score already.
  const inner = wordsOf(query).slice(1, -1);
  if (terms.some(({ stem, word }) => stem && inner.includes(word))) return;
  for (const { index, first } of servers) {
    for (const position of toolsContaining(index, query)) (scores[first + position] as number) += CONTAINS_QUERY;
  }
}

/** The tools that the query names. `server__tool` beats a tool that is itself so named, and the same case beats another. */
function exactMatches(servers: ServerTools[], query: string): Match[] {
  const lowered = query.toLowerCase();
  const whole = NAME + lowered;
  const exact: Match[] = [];
  servers.forEach(({ name, index }, source) => {
    const add = (key: string, score: number): void => {
      for (const posting of index.anywhere.get(key)) {
        const position = posting >>> COUNT_BITS;
        exact.push({ source, position, score: score + (query.endsWith(index.names.text(position)) ? 1 : 0) });
      }
    };
    const prefix = `${name}__`.toLowerCase();
    add(whole, 0);
    if (lowered.startsWith(prefix)) add(NAME + lowered.slice(prefix.length), 2);
  });
  return exact;
}

/** The highest scores in order, and how many tools have any. Thousands may, so most are never sorted. */
function bestMatches(servers: ServerTools[], scores: Float64Array, limit: number): { best: Match[]; count: number } {
  const best: Match[] = [];
  let count = 0;
  let floor = 0;
  for (const [source, { first, index }] of servers.entries()) {
    for (let position = 0; position < index.size; position++) {
      const score = scores[first + position] as number;
      if (score > 0) count++;
      if (score > floor && best.push({ source, position, score }) >= 2 * limit) {
        best.sort(bestFirst).length = limit;
        floor = (best[limit - 1] as Match).score;
      }
    }
  }
  return { best: best.sort(bestFirst).slice(0, limit), count };
}

function bestFirst(left: Match, right: Match): number {
  return right.score - left.score;
}
