import { dirname, join, resolve } from "node:path";
import which from "which";

const VENV_PROGRAMS: string = join(".venv", process.platform === "win32" ? "Scripts" : "bin");

/** A project's own copy of a program, from `startDir` or the nearest folder above that has one; else the one on PATH. */
export async function findProgram(name: string, startDir: string): Promise<string | undefined> {
  return (await findProjectProgram(name, startDir)) ?? (await which(name, { nothrow: true })) ?? undefined;
}

/** Looks in `node_modules/.bin` and `.venv` only. Links are not resolved: a virtual environment works through one. */
export async function findProjectProgram(name: string, startDir: string): Promise<string | undefined> {
  for (let folder = resolve(startDir); ; folder = dirname(folder)) {
    for (const programs of [join("node_modules", ".bin"), VENV_PROGRAMS]) {
      const found = await which(join(folder, programs, name), { nothrow: true });
      if (found) return found;
    }
    if (folder === dirname(folder)) return undefined;
  }
}
