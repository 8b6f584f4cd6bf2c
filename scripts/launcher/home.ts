import { mkdirSync, readdirSync, rmSync, statSync, utimesSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { homeOf } from "../../src/config/origin.ts";

const MAX_FOLDERS = 4;

/** Where the home keeps bytecode and copies of programs. All of it is made again when it is missing. */
export const BUILDS: string = join(homeOf({ env: process.env, cwd: ".", userHome: homedir() }), "builds");

/** Makes a folder in `BUILDS`, and deletes those that were written to longest ago. */
export function makeRoom(folder: string): void {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  utimesSync(folder, new Date(), new Date());
  try {
    const others = readdirSync(BUILDS)
      .map((name) => join(BUILDS, name))
      .filter((each) => each !== folder)
      .sort((a, b) => statSync(b).mtimeMs - statSync(a).mtimeMs);
    for (const old of others.slice(MAX_FOLDERS - 1)) rmSync(old, { recursive: true, force: true });
  } catch {
    // Another process is deleting them too, or runs a program in one. The next write tries again.
  }
}
