import type { Ranker } from "./rankers.ts";
import type { RankingSet } from "./sets.ts";

export interface Measurement {
  /** Percentages of the queries with a relevant tool first, and among the first five. */
  hit1: number;
  hit5: number;
  indexMs: number;
  /** The median, with each query asked once. */
  queryMs: number;
}

export function measure(ranker: Ranker, { sources, queries }: RankingSet): Measurement {
  const started = performance.now();
  const rank = ranker(sources);
  const indexMs = performance.now() - started;
  const runs = queries.map(({ query, relevant }) => {
    const asked = performance.now();
    const names = rank(query);
    return { ms: performance.now() - asked, place: names.findIndex((name) => relevant.includes(name)) };
  });
  const within = (top: number): number =>
    (100 * runs.filter(({ place }) => place >= 0 && place < top).length) / runs.length;
  return { hit1: within(1), hit5: within(5), indexMs, queryMs: median(runs.map((run) => run.ms)) };
}

export function median(values: number[]): number {
  return values.toSorted((left, right) => left - right)[values.length >> 1] ?? Number.NaN;
}
