/** One sample's figures, by row. A row that a contender has no figure for is left out. */
export type Figures = Record<string, number>;

/** The same, where a string says why there is no figure. */
export type Cells = Record<string, number | string>;

/** Samples each entrant once a round, in an order that shifts, so that drift hits all alike. Returns their medians. */
export async function interleave<Entrant>(
  entrants: Entrant[],
  rounds: number,
  sample: (entrant: Entrant) => Promise<Figures>,
): Promise<Figures[]> {
  const records = entrants.map((entrant) => ({ entrant, samples: [] as Figures[] }));
  for (let round = 0; round < rounds; round++) {
    const shift = round % records.length;
    for (const { entrant, samples } of [...records.slice(shift), ...records.slice(0, shift)]) {
      samples.push(await sample(entrant));
    }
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
