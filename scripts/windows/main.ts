// Runs the tests that files.ts names on Windows Node: natively on Windows, and elsewhere under Wine.
// Its arguments go to vitest.
import { spawnSync } from "node:child_process";
import { resolve } from "node:path";
import { FILES } from "./files.ts";
import { addShims, addWindowsPackages } from "./packages.ts";
import { runUnderWine } from "./wine.ts";

const ROOT: string = resolve(import.meta.dirname, "../..");
const VITEST = ["node_modules/vitest/vitest.mjs", "run", "--config", "vitest.windows.config.ts"];
const args: string[] = process.argv.slice(2);

if (process.platform === "win32") {
  process.exitCode = spawnSync(process.execPath, [...VITEST, ...args], { cwd: ROOT, stdio: "inherit" }).status ?? 1;
} else {
  const programs = process.env.WINDOWS_PROGRAMS;
  if (!programs) {
    console.error("Set WINDOWS_PROGRAMS to a folder with Node and Python for Windows. docs/platforms.md says how.");
    process.exit(1);
  }
  addWindowsPackages(ROOT);
  addShims(ROOT);
  // Each file has a run of its own, so that a crash of Wine costs only that one.
  const runs = args.length > 0 ? [args] : FILES.map((file) => [file]);
  const codes = await runUnderWine(
    resolve(programs),
    runs.map((run) => [...VITEST, ...run]),
    ROOT,
  );
  const failed = runs.filter((_, index) => codes[index] !== 0).map((run) => run.join(" "));
  console.log(failed.length > 0 ? `Failed under Wine: ${failed.join(", ")}` : "All passed under Wine.");
  process.exitCode = failed.length > 0 ? 1 : 0;
}
