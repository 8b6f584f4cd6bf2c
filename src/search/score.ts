import { actionOfVerb } from "./action.ts";
import { COUNT_BITS, MAX_COUNT, type Postings } from "./lexicon.ts";
import type { Term } from "./query.ts";
import { INSTRUCTIONS, postingsAnywhere, postingsInHeads, type ToolIndex } from "./tool-index.ts";
import { CERTAINTY, SCORE } from "./weights.ts";

/** A server's tools within one search, where the tools of all servers are numbered in a row. */
export interface ServerTools {
  name: string;
  index: ToolIndex;
  /** The number of its first tool. */
  first: number;
  /** Weights by stem: 1 for those of the server's name, and less for those of the user's description of it. */
  words: ReadonlyMap<string, number>;
}

/** A term's own word or one of its alternatives, and the tools of each server that have it. */
interface Variant {
  stems: string[];
  /** The term's weight times the certainty of this variant. */
  weight: number;
  /** What a tool can score for it at most. */
  maxScore: number;
  postings: Postings[];
}

export interface Scores {
  /** By the number of the tool. */
  scores: Float64Array;
  /** What a tool would score that had every word of the query in its name. */
  ideal: number;
  /** The words that no tool or server has, in any variant. */
  unmatched: Term[];
}

/** BM25F, where each term adds the score of its best variant, and naming a server boosts all its tools. */
export function scoreTools(servers: ServerTools[], total: number, terms: Term[]): Scores {
  const scores = new Float64Array(total);
  const best = new Float64Array(total);
  const second = new Float64Array(total);
  const seen = new Set(terms.flatMap((term) => term.stem ?? []));
  const boosts = new Map<ServerTools, number>();
  const subjects = new Float64Array(servers.length);
  const unmatched: Term[] = [];
  let ideal = 0;
  for (const term of terms) {
    const variants = variantsOf(term, servers, total, seen);
    const touched: number[] = [];
    for (const { postings, maxScore } of variants) {
      for (let at = 0; at < servers.length; at++) {
        const list = postings[at] as Postings;
        if (list.length > 0) keepBest(list, (servers[at] as ServerTools).first, maxScore, best, second, touched);
      }
    }
    for (const tool of touched) {
      (best[tool] as number) += SCORE.secondVariant * (second[tool] as number);
      (scores[tool] as number) += best[tool] as number;
    }
    const serverVariants = variants.filter(({ stems }) =>
      stems.every((stem) => servers.some(({ words }) => words.has(stem))),
    );
    const named = namedServers(servers, serverVariants);
    if (!actionOfVerb(term.word)) addSubject(subjects, servers, term, variants);
    if (term.stem) ideal += (variants[0] as Variant).maxScore;
    if (term.stem && touched.length === 0 && named.size === 0) unmatched.push(term);
    for (const [server, { certainty, boost }] of named) {
      // Each tool of a named server has that word, whether or not its own text repeats it.
      const floor = certainty * rarityOf(server.index.size, total + server.index.size);
      for (let tool = server.first; tool < server.first + server.index.size; tool++) {
        (scores[tool] as number) += Math.max(0, floor - (best[tool] as number));
      }
      boosts.set(server, Math.max(boost, boosts.get(server) ?? 0));
    }
    best.fill(0);
    second.fill(0);
  }
  const bestSubject = Math.max(...subjects) || 1;
  servers.forEach((server, at) => {
    const subject = 1 - SCORE.otherSubject * (1 - (subjects[at] as number) / bestSubject);
    const factor = subject * (1 + SCORE.namedServer * (boosts.get(server) ?? 0));
    for (let tool = server.first; tool < server.first + server.index.size; tool++) (scores[tool] as number) *= factor;
  });
  return { scores, ideal, unmatched };
}

/**
 * Adds how much each server is about a term: by the share of its tools that have it, and by its instructions.
 * The query's other words then settle which server's sense of a word is meant.
 */
function addSubject(subjects: Float64Array, servers: ServerTools[], { stem }: Term, variants: Variant[]): void {
  const key = INSTRUCTIONS + stem;
  servers.forEach(({ index }, at) => {
    let most = 0;
    for (let place = 0; place < variants.length; place++) {
      const { postings, maxScore } = variants[place] as Variant;
      let share = (postings[at] as Postings).length / (index.size + SCORE.subjectPrior);
      if (place === 0 && stem && index.anywhere.has(key)) share += SCORE.instructions;
      if (share > 0) most = Math.max(most, (maxScore * share) / (share + SCORE.subjectSaturation));
    }
    (subjects[at] as number) += most;
  });
}

/** The word is sought anywhere, but its alternatives only in names and summaries: elsewhere they are noise. */
function variantsOf(term: Term, servers: ServerTools[], total: number, seen: Set<string>): Variant[] {
  const variants: Variant[] = [];
  const { stem } = term;
  let ownRarity = Number.POSITIVE_INFINITY;
  if (stem) {
    const postings = servers.map(({ index }) => postingsAnywhere(index, stem));
    const weight = term.weight * term.certainty;
    ownRarity = rarityOf(toolsIn(postings), total);
    variants.push({ stems: [stem], weight, maxScore: weight * ownRarity, postings });
  }
  for (const [phrase, certainty] of term.alternatives) {
    const stems = phrase.split(" ");
    const postings = servers.map(({ index }) => postingsInHeads(index, stems));
    const rarity = rarityOf(toolsIn(postings), total);
    const repeated = certainty <= CERTAINTY.hint && seen.has(phrase);
    const weight = term.weight * certainty;
    // An alternative counts as no rarer than the word that was typed.
    const maxScore = weight * Math.min(rarity, ownRarity);
    variants.push({ stems, weight, maxScore: repeated ? maxScore * SCORE.repeated : maxScore, postings });
    seen.add(phrase);
  }
  return variants;
}

function keepBest(
  postings: Postings,
  first: number,
  maxScore: number,
  best: Float64Array,
  second: Float64Array,
  touched: number[],
): void {
  const { saturation } = SCORE;
  for (let at = 0; at < postings.length; at++) {
    const tool = first + ((postings[at] as number) >>> COUNT_BITS);
    const count = (postings[at] as number) & MAX_COUNT;
    const score = (maxScore * count) / (count + saturation);
    const before = best[tool] as number;
    if (before === 0) touched.push(tool);
    if (score > before) {
      best[tool] = score;
      second[tool] = before;
    } else if (score > (second[tool] as number)) second[tool] = score;
  }
}

/** The servers that a term names. The boost is small for a word such as "memory", which other servers use too. */
function namedServers(
  servers: ServerTools[],
  variants: Variant[],
): Map<ServerTools, { certainty: number; boost: number }> {
  const named = new Map<ServerTools, { certainty: number; boost: number }>();
  for (const { stems, weight, postings } of variants) {
    const shares = servers.map(({ words }) => Math.min(...stems.map((stem) => words.get(stem) ?? 0)));
    const elsewhere = toolsIn(postings.filter((_, at) => !shares[at]));
    servers.forEach((server, at) => {
      const certainty = weight * (shares[at] as number);
      if (certainty <= (named.get(server)?.certainty ?? 0)) return;
      named.set(server, { certainty, boost: (certainty * server.index.size) / (server.index.size + elsewhere) });
    });
  }
  return named;
}

/** BM25's inverse document frequency. */
function rarityOf(count: number, total: number): number {
  return Math.log(1 + (total - count + 0.5) / (count + 0.5));
}

function toolsIn(postings: Postings[]): number {
  return postings.reduce((sum, list) => sum + list.length, 0);
}
