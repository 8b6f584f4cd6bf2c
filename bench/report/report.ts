import { rounded, table } from "../harness/table.ts";
import type { Panel } from "./chart.ts";

/** What a section has found, as Markdown. A section that gives only a string has nothing for the README. */
export interface Report {
  page: string;
  readme?: string;
  chart?: Panel[];
}

type Target = [what: string, measured: number, bound: "at most" | "at least", target: number];

/** Figures beside what the project aims for. */
export function targets(rows: Target[]): string {
  return table(
    ["Target", "Measured", "Aim", "Met"],
    rows.map(([what, measured, bound, target]) => {
      const isMet = bound === "at most" ? measured <= target : measured >= target;
      return [what, rounded(measured), `${bound} ${target}`, isMet ? "yes" : "no"];
    }),
  );
}

export function ratio(figure: number | string | undefined, base: number | string | undefined): number {
  return Number(figure) / Number(base);
}
