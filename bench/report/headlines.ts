import type { Cells } from "../harness/measure.ts";

/** One row of a table, for the chart. The first bar is the direct connection's. */
export interface Headline {
  title: string;
  unit: string;
  bars: { name: string; value: number | string }[];
}

/** What the sections that have run so far put forward. */
export const headlines: Headline[] = [];

export function headline(
  title: string,
  unit: string,
  contenders: { name: string }[],
  columns: Cells[],
  row: string,
): void {
  const bars = contenders.map(({ name }, column) => ({ name, value: columns[column]?.[row] ?? "not run" }));
  headlines.push({ title, unit, bars });
}
