/** One sample's figures, by row. A row that a contender has no figure for is left out. */
export type Figures = Record<string, number>;

/** The same, where a string says why there is no figure. */
export type Cells = Record<string, number | string>;

/**
 * Samples each entrant once a round, so that drift hits all alike, and returns their medians.
 * The order is random: in a fixed one, the same entrant would always pay for what another leaves behind.
 */
export async function interleave<Entrant>(
  entrants: Entrant[],
  rounds: number,
  sample: (entrant: Entrant) => Promise<Figures>,
): Promise<Figures[]> {
  const records = entrants.map((entrant) => ({ entrant, samples: [] as Figures[] }));
  for (let round = 0; round < rounds; round++) {
    const order = records.map((record) => ({ ...record, place: Math.random() })).sort((a, b) => a.place - b.place);
    for (const { entrant, samples } of order) samples.push(await sample(entrant));
  }
  return records.map(({ samples }) =>
    Object.fromEntries(
      Object.keys(samples[0] ?? {}).map((row) => [row, median(samples.flatMap((figures) => figures[row] ?? []))]),
    ),
  );
}

export async function msOf(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] ?? Number.NaN) + (sorted[Math.ceil(middle)] ?? Number.NaN)) / 2;
}
