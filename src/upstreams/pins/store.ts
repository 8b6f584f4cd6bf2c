import { existsSync, mkdirSync, mkdtempSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Origin } from "../../config/origin.ts";
import { replaceFile } from "../../disk/replace.ts";
import { folderOf } from "../../home/files.ts";
import { digestOf } from "../../text/digest.ts";

// Each install has a folder in the home's `pins/`, named `<key>~<the installer's pid>-<random>`, and counts only once
// it has a `RECORD`. It is never moved, since install scripts may note its path, and no name is ever used twice.

/** In an install: the package's name and version, a line each. */
export const RECORD = "installed";
/** In an install: an empty file for each process that has used it, named by its pid. */
export const USERS = "used-by";
/** In `pins/`: a file with the path of each config that has had a pin. */
export const CONFIGS = "configs";

export function pinsFolder(origin: Origin): string {
  return folderOf(origin, "pins");
}

export function newFolder(origin: Origin, key: string): string {
  mkdirSync(pinsFolder(origin), { recursive: true, mode: 0o700 });
  return mkdtempSync(join(pinsFolder(origin), `${key}~${process.pid}-`));
}

/** The finished installs with this key. They are kept for as long as this process runs. */
export function takeInstalls(origin: Origin, key: string): string[] {
  const folders = namesIn(pinsFolder(origin))
    .filter((name) => name.startsWith(`${key}~`))
    .map((name) => join(pinsFolder(origin), name));
  // A sweep hides the record and then looks for users, so at least one of the two sees the other.
  for (const folder of folders) ifPossible(() => writeFileSync(join(folder, USERS, `${process.pid}`), ""));
  return folders.filter((folder) => existsSync(join(folder, RECORD)));
}

/** From now on, no version that this config pins is removed. */
export function rememberConfig(origin: Origin, config: string | undefined): void {
  const file = join(pinsFolder(origin), CONFIGS, digestOf(config ?? ""));
  if (config && !existsSync(file)) ifPossible(() => replaceFile(file, config, { mode: 0o600, durable: false }));
}

export function namesIn(folder: string): string[] {
  return existsSync(folder) ? readdirSync(folder).sort() : [];
}

/** Housekeeping must not keep an installed server from starting on a full or read-only disk. */
export function ifPossible(work: () => void): void {
  try {
    work();
  } catch (error) {
    if (!(error as NodeJS.ErrnoException).syscall) throw error;
  }
}
