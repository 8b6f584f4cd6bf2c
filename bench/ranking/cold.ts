import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";
import { median } from "./measure.ts";
import type { Catalog } from "./searcher.ts";

const RUNS = 9;
const PROBE = `
  const sources = JSON.parse(require("node:fs").readFileSync("sources.json", "utf8"));
  const started = process.hrtime.bigint();
  require("./search.cjs").searcherOf(sources)("create an issue about the login bug");
  const elapsed = process.hrtime.bigint() - started;
  console.log(Number(elapsed) / 1e6);`;

/** The median time that a new process takes to load the bundled search, index these servers and answer once. */
export function coldSearchMs(sources: Catalog[]): number {
  const folder = mkdtempSync(join(tmpdir(), "facade-ranking-"));
  try {
    const entry = fileURLToPath(new URL("./searcher.ts", import.meta.url));
    buildSync({ entryPoints: [entry], bundle: true, platform: "node", outfile: join(folder, "search.cjs") });
    writeFileSync(join(folder, "sources.json"), JSON.stringify(sources));
    writeFileSync(join(folder, "probe.cjs"), PROBE);
    const run = (): number => Number(execFileSync(process.execPath, ["probe.cjs"], { cwd: folder, encoding: "utf8" }));
    return median(Array.from({ length: RUNS }, run));
  } finally {
    rmSync(folder, { recursive: true });
  }
}
