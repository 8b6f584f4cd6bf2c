import type { Term } from "./query.ts";
import { type Postings, postingsAnywhere, postingsInHeads, type ToolIndex } from "./tool-index.ts";
import { WEIGHTS } from "./weights.ts";

/** A server's tools within one search, where all tools are numbered in a row. */
export interface Shelf {
  index: ToolIndex;
  /** The number of its first tool. */
  first: number;
  /** The stems of the server's name. */
  name: Set<string>;
  /** The stems of the user's description of it. */
  about: Set<string>;
}

/** BM25F over all tools: each term adds the score of its best reading, and a server that is named gets a lift. */
export function scoreTools(shelves: Shelf[], total: number, terms: Term[]): Float64Array {
  const scores = new Float64Array(total);
  const best = new Float64Array(total);
  const second = new Float64Array(total);
  const lifts = shelves.map(() => 0);
  const topics = shelves.map(() => 0);
  const used = new Map<string, number>();
  for (const term of terms) {
    const readings: [string, number][] = term.stem ? [[term.stem, 1]] : [];
    for (const reading of term.alternatives) if (reading[0] !== term.stem) readings.push(reading);
    let ownRarity = Number.POSITIVE_INFINITY;
    const servers = shelves.map(() => 0);
    for (const [phrase, certainty] of readings) {
      const own = phrase === term.stem;
      const stems = phrase.split(" ");
      const lists = shelves.map(({ index }) =>
        own ? postingsAnywhere(index, phrase) : stems.map((stem) => postingsInHeads(index, stem)).reduce(intersect),
      );
      let rarity = rarityOf(
        lists.reduce((sum, list) => sum + list.length / 2, 0),
        total,
      );
      if (own) ownRarity = rarity;
      else if (rarity > ownRarity) rarity += WEIGHTS.cap * (ownRarity - rarity);
      const repeated =
        !own &&
        (terms.some((other) => other.stem === phrase) || used.has(phrase)) &&
        certainty <= Math.max(WEIGHTS.synonym, WEIGHTS.hint);
      used.set(phrase, 1);
      const worth = term.weight * certainty * rarity * (repeated ? WEIGHTS.reuse : 1);
      shelves.forEach(({ first, name, about }, shelf) => {
        const list = lists[shelf] as Postings;
        for (let at = 0; at < list.length; at += 2) {
          const tool = first + (list[at] as number);
          const count = list[at + 1] as number;
          const score = (worth * count) / (count + WEIGHTS.k1);
          second[tool] = Math.max(second[tool] as number, Math.min(score, best[tool] as number));
          if (score > (best[tool] as number)) best[tool] = score;
        }
        const named = stems.every((stem) => name.has(stem)) ? 1 : stems.every((stem) => about.has(stem)) ? 0.6 : 0;
        if (named) {
          servers[shelf] = Math.max(servers[shelf] as number, named * certainty * term.weight);
        }
      });
    }
    shelves.forEach(({ first, index }, shelf) => {
      const named = servers[shelf] as number;
      lifts[shelf] = Math.max(lifts[shelf] as number, named);
      const floor = named * WEIGHTS.server * rarityOf(index.size, total + index.size);
      let sum = 0;
      for (let tool = first; tool < first + index.size; tool++) {
        const score = Math.max(floor, (best[tool] as number) + WEIGHTS.second * (second[tool] as number));
        (scores[tool] as number) += score;
        sum += score;
      }
      (topics[shelf] as number) += Math.sqrt(sum / (index.size + 5));
    });
    best.fill(0);
    second.fill(0);
  }
  const top = Math.max(1e-9, ...topics);
  shelves.forEach(({ first, index }, shelf) => {
    const lift =
      (1 + WEIGHTS.named * (lifts[shelf] as number)) * (1 + (WEIGHTS.topic * (topics[shelf] as number)) / top);
    for (let tool = first; tool < first + index.size; tool++) (scores[tool] as number) *= lift;
  });
  return scores;
}

/** BM25's inverse document frequency. */
export function rarityOf(count: number, total: number): number {
  return Math.log(1 + (total - count + 0.5) / (count + 0.5)) ** WEIGHTS.idfPower;
}

function intersect(left: Postings, right: Postings): Postings {
  const both: Postings = [];
  let other = 0;
  for (let at = 0; at < left.length; at += 2) {
    const tool = left[at] as number;
    while (other < right.length && (right[other] as number) < tool) other += 2;
    if (right[other] === tool) both.push(tool, Math.min(left[at + 1] as number, right[other + 1] as number));
  }
  return both;
}
