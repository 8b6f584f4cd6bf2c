import type { Cells } from "./measure.ts";

/**
 * A column for each contender, with each figure's ratio to the first column's.
 * `ratioTo` names another row to compare with, for a row that the first column lacks, or null for no ratio.
 */
export function comparison(
  contenders: { name: string }[],
  columns: Cells[],
  ratioTo: Record<string, string | null> = {},
): string {
  // The fullest column knows best in which order the rows were measured.
  const labels = columns.map(Object.keys).sort((a, b) => b.length - a.length);
  const rows = [...new Set(labels.flat())].map((row) => {
    const base = ratioTo[row] === null ? undefined : columns[0]?.[ratioTo[row] ?? row];
    const cells = columns.map(({ [row]: value }, column) => cell(value, column > 0 ? base : undefined));
    return [row, ...cells];
  });
  return table(["", ...contenders.map(({ name }) => name)], rows);
}

/** Markdown, padded so that it reads in a terminal too. The first column holds labels and the others figures. */
export function table(header: string[], rows: string[][]): string {
  const widths = header.map((_, column) => Math.max(3, ...[header, ...rows].map((row) => row[column]?.length ?? 0)));
  const line = (cells: string[]): string =>
    `| ${widths.map((width, column) => (cells[column] ?? "")[column === 0 ? "padEnd" : "padStart"](width)).join(" | ")} |`;
  const rule = widths.map((width, column) => (column === 0 ? "-" : ":").padStart(width, "-"));
  return [header, rule, ...rows].map(line).join("\n");
}

/** A figure, with its ratio to `base` if there is one. */
export function cell(value: number | string | undefined, base?: number | string): string {
  if (typeof value !== "number") return value ?? "";
  return typeof base === "number" && base > 0 ? `${rounded(value)} (${rounded(value / base)}×)` : rounded(value);
}

export function rounded(value: number): string {
  return value.toLocaleString("en", { maximumSignificantDigits: 3 });
}
