// Runs the tests of vitest.windows.config.ts on Windows Node: natively on Windows, and elsewhere under Wine.
// Its arguments go to vitest.
import { spawnSync } from "node:child_process";
import { resolve } from "node:path";
import { addShims, addWindowsPackages } from "./packages.ts";
import { runUnderWine } from "./wine.ts";

const ROOT: string = resolve(import.meta.dirname, "../..");
const VITEST = ["node_modules/vitest/vitest.mjs", "run", "--config", "vitest.windows.config.ts"];
const args: string[] = [...VITEST, ...process.argv.slice(2)];

if (process.platform === "win32") {
  process.exitCode = spawnSync(process.execPath, args, { cwd: ROOT, stdio: "inherit" }).status ?? 1;
} else {
  const programs = process.env.WINDOWS_PROGRAMS;
  if (!programs) {
    console.error("Set WINDOWS_PROGRAMS to a folder with Node and Python for Windows. docs/platforms.md says how.");
    process.exit(1);
  }
  addWindowsPackages(ROOT);
  addShims(ROOT);
  process.exitCode = await runUnderWine(resolve(programs), args, ROOT);
}
