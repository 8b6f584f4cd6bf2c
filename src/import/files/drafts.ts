import { existsSync, readdirSync, realpathSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { isAlive } from "../../disk/process.ts";

/** The name under which `replaceFile` writes, with the id of the process. */
const DRAFT = /^\.(\d+)-[a-z\d]+\.tmp$/;

/** Deletes the drafts that a killed process left beside these files. They may hold secrets. */
export function removeDrafts(files: string[]): void {
  const folders = new Set(files.map((file) => dirname(existsSync(file) ? realpathSync(file) : file)));
  for (const folder of [...folders].filter(existsSync)) {
    for (const name of readdirSync(folder)) {
      const pid = DRAFT.exec(name)?.[1];
      if (pid && !isAlive(Number(pid))) rmSync(join(folder, name), { force: true });
    }
  }
}
