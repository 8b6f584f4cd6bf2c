import { execSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../harness/home.ts";
import { chart } from "./chart.ts";
import type { Report } from "./report.ts";

const PAGES = ["docs/benchmarks.md", "docs/hosts.md"];

/** Puts a section's report in the manual, one heading level down, and its summary in the README. */
export function writeReport(name: string, report: Report): void {
  writeBlock(pageOf(name), name, report.page.replace(/^##/gm, "###"));
  if (report.readme) writeBlock("README.md", name, report.readme);
  if (report.chart) writeFileSync(join(ROOT, "docs/benchmark.svg"), chart(report.chart));
}

/** The page that has a section's marker. Throws if none does. */
export function pageOf(name: string): string {
  const page = PAGES.find((each) => readFileSync(join(ROOT, each), "utf8").includes(markerOf(name)));
  if (!page) throw new Error(`${PAGES.join(" or ")} must hold ${markerOf(name)}`);
  return page;
}

/** Replaces the text from a section's marker up to the next marker. */
function writeBlock(page: string, name: string, text: string): void {
  const [before, after = ""] = readFileSync(join(ROOT, page), "utf8").split(markerOf(name));
  const end = after.indexOf("<!--");
  if (end === -1) throw new Error(`${page} must hold ${markerOf(name)}, and another marker after it`);
  writeFileSync(join(ROOT, page), `${before}${markerOf(name)}\n\n${text}\n\n${after.slice(end)}`);
  // The linter checks the layout of Markdown too.
  execSync(`npx biome format --write ${page}`, { cwd: ROOT, stdio: "ignore" });
}

function markerOf(name: string): string {
  return `<!-- ${name} -->`;
}
