import type { Term } from "./query.ts";
import { type Postings, postingsAnywhere, postingsInHeads, type ToolIndex } from "./tool-index.ts";
import { CERTAINTY, SCORE } from "./weights.ts";

/** A server's tools within one search, where the tools of all servers are numbered in a row. */
export interface Shelf {
  index: ToolIndex;
  /** The number of its first tool. */
  first: number;
  /** The stems of the server's name with 1, and those of the user's description of it with less. */
  words: Map<string, number>;
}

/** One way to read a term, and the tools that have it on each shelf. */
interface Reading {
  stems: string[];
  /** The term's weight times the certainty of this reading. */
  weight: number;
  /** What a tool can score for it at most. */
  worth: number;
  postings: Postings[];
}

/** BM25F, where each term adds the score of its best reading and a server that is named lifts all its tools. */
export function scoreTools(shelves: Shelf[], total: number, terms: Term[]): Float64Array {
  const scores = new Float64Array(total);
  const best = new Float64Array(total);
  const second = new Float64Array(total);
  const broughtUp = new Set(terms.flatMap((term) => term.stem ?? []));
  const serverWords = new Set(shelves.flatMap((shelf) => [...shelf.words.keys()]));
  const lifts = new Map<Shelf, number>();
  for (const term of terms) {
    const readings = readingsOf(term, shelves, total, broughtUp);
    const touched: number[] = [];
    for (const { postings, worth } of readings) {
      for (let at = 0; at < shelves.length; at++) {
        const list = postings[at] as Postings;
        if (list.length > 0) keepBest(list, (shelves[at] as Shelf).first, worth, best, second, touched);
      }
    }
    for (const tool of touched) {
      (best[tool] as number) += SCORE.secondReading * (second[tool] as number);
      (scores[tool] as number) += best[tool] as number;
    }
    const serverReadings = readings.filter(({ stems }) => stems.every((stem) => serverWords.has(stem)));
    for (const [shelf, { sureness, lift }] of namedShelves(shelves, serverReadings)) {
      // Each tool of a named server has that word, whether or not its own text repeats it.
      const floor = sureness * rarityOf(shelf.index.size, total + shelf.index.size);
      for (let tool = shelf.first; tool < shelf.first + shelf.index.size; tool++) {
        (scores[tool] as number) += Math.max(0, floor - (best[tool] as number));
      }
      lifts.set(shelf, Math.max(lift, lifts.get(shelf) ?? 0));
    }
    best.fill(0);
    second.fill(0);
  }
  for (const [{ first, index }, lift] of lifts) {
    for (let tool = first; tool < first + index.size; tool++) (scores[tool] as number) *= 1 + SCORE.namedServer * lift;
  }
  return scores;
}

/** The word itself is sought anywhere; its alternatives only in heads, since deep in a description they are noise. */
function readingsOf(term: Term, shelves: Shelf[], total: number, broughtUp: Set<string>): Reading[] {
  const readings: Reading[] = [];
  const { stem } = term;
  let ownRarity = Number.POSITIVE_INFINITY;
  if (stem) {
    const postings = shelves.map(({ index }) => postingsAnywhere(index, stem));
    const weight = term.weight * term.certainty;
    ownRarity = rarityOf(toolsIn(postings), total);
    readings.push({ stems: [stem], weight, worth: weight * ownRarity, postings });
  }
  for (const [phrase, certainty] of term.alternatives) {
    const stems = phrase.split(" ");
    const postings = shelves.map(({ index }) => postingsInHeads(index, stems));
    const rarity = rarityOf(toolsIn(postings), total);
    const repeated = certainty <= CERTAINTY.hint && broughtUp.has(phrase);
    const weight = term.weight * certainty;
    const worth = weight * (rarity - SCORE.rarityPull * Math.max(0, rarity - ownRarity));
    readings.push({ stems, weight, worth: repeated ? worth * SCORE.repeated : worth, postings });
    broughtUp.add(phrase);
  }
  return readings;
}

function keepBest(
  postings: Postings,
  first: number,
  worth: number,
  best: Float64Array,
  second: Float64Array,
  touched: number[],
): void {
  const { saturation } = SCORE;
  for (let at = 0; at < postings.length; at += 2) {
    const tool = first + (postings[at] as number);
    const count = postings[at + 1] as number;
    const score = (worth * count) / (count + saturation);
    const before = best[tool] as number;
    if (before === 0) touched.push(tool);
    if (score > before) {
      best[tool] = score;
      second[tool] = before;
    } else if (score > (second[tool] as number)) second[tool] = score;
  }
}

/** The servers that a term names. The lift is small for a word such as "memory", which other servers use too. */
function namedShelves(shelves: Shelf[], readings: Reading[]): Map<Shelf, { sureness: number; lift: number }> {
  const named = new Map<Shelf, { sureness: number; lift: number }>();
  for (const { stems, weight, postings } of readings) {
    const shares = shelves.map(({ words }) => Math.min(...stems.map((stem) => words.get(stem) ?? 0)));
    const elsewhere = toolsIn(postings.filter((_, at) => !shares[at]));
    shelves.forEach((shelf, at) => {
      const sureness = weight * (shares[at] as number);
      if (sureness <= (named.get(shelf)?.sureness ?? 0)) return;
      named.set(shelf, { sureness, lift: (sureness * shelf.index.size) / (shelf.index.size + elsewhere) });
    });
  }
  return named;
}

/** BM25's inverse document frequency. */
function rarityOf(count: number, total: number): number {
  return Math.log(1 + (total - count + 0.5) / (count + 0.5));
}

function toolsIn(postings: Postings[]): number {
  let length = 0;
  for (let at = 0; at < postings.length; at++) length += (postings[at] as Postings).length;
  return length / 2;
}
