import { execSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../harness/home.ts";
import { chart } from "./chart.ts";
import { headlines } from "./headlines.ts";

const PAGE: string = join(ROOT, "docs/benchmarks.md");
const START = "<!-- The benchmark writes from here. -->";
const END = "<!-- The benchmark writes up to here. -->";

/** Puts the report between the page's markers, one heading level down, and draws the chart. */
export function writePage(report: string): void {
  const [before, after] = handWritten();
  const image = "![Start-up, memory, a small call and an 8 MB result, as ratios to a direct connection](benchmark.svg)";
  writeFileSync(join(ROOT, "docs/benchmark.svg"), chart(headlines));
  writeFileSync(PAGE, `${before}${START}\n\n${image}\n\n${report.replace(/^##/gm, "###")}\n\n${END}${after}`);
  // The linter checks the layout of Markdown too.
  execSync("npx biome format --write docs/benchmarks.md", { cwd: ROOT, stdio: "ignore" });
}

/** The page before and after the markers. Throws if it lacks them. */
export function handWritten(): [string, string] {
  const page = readFileSync(PAGE, "utf8");
  const [start, end] = [page.indexOf(START), page.indexOf(END)];
  if (start === -1 || end < start) throw new Error(`${PAGE} must hold the lines ${START} and ${END}`);
  return [page.slice(0, start), page.slice(end + END.length)];
}
