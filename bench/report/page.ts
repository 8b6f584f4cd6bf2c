import { execSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../harness/home.ts";
import { chart } from "./chart.ts";
import { headlines } from "./headlines.ts";

const PAGE: string = join(ROOT, "docs/benchmarks.md");

/** Puts a section's report between its markers on the page, one heading level down. */
export function writeSection(name: string, report: string): void {
  const [before, after] = aroundSection(name);
  writeFileSync(PAGE, `${before}\n\n${report.replace(/^##/gm, "###")}\n\n${after}`);
  // The linter checks the layout of Markdown too.
  execSync("npx biome format --write docs/benchmarks.md", { cwd: ROOT, stdio: "ignore" });
}

export function writeChart(): void {
  writeFileSync(join(ROOT, "docs/benchmark.svg"), chart(headlines));
}

/** The page up to a section's marker, and from the next marker on. Throws if it lacks them. */
export function aroundSection(name: string): [string, string] {
  const page = readFileSync(PAGE, "utf8");
  const marker = `<!-- ${name} -->`;
  const start = page.indexOf(marker) + marker.length;
  const end = page.indexOf("<!--", start);
  if (!page.includes(marker) || end === -1) throw new Error(`${PAGE} must hold ${marker}, and another marker after it`);
  return [page.slice(0, start), page.slice(end)];
}
