import type { Figures } from "./measure.ts";

/**
 * A column for each contender, with each figure's ratio to the first column's.
 * `ratioTo` names another row to compare with, for a row that the first column lacks.
 */
export function comparison(
  contenders: { name: string }[],
  columns: Figures[],
  ratioTo: Record<string, string> = {},
): string {
  const rows = [...new Set(columns.flatMap((figures) => Object.keys(figures)))].map((row) => {
    const base = columns[0]?.[ratioTo[row] ?? row];
    const cells = columns.map(({ [row]: value }, column) => {
      if (value === undefined) return "";
      return column > 0 && base ? `${rounded(value)} (${rounded(value / base)}×)` : rounded(value);
    });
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

function rounded(value: number): string {
  return value.toLocaleString("en", { maximumSignificantDigits: 3 });
}
