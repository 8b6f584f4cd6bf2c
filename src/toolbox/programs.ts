import { delimiter, join, resolve } from "node:path";
import which from "which";
import type { ToolOrigin } from "../tools/tool.ts";
import { ancestorsOf } from "./folders.ts";

const VENV_PROGRAMS: string = join(".venv", process.platform === "win32" ? "Scripts" : "bin");

/** A project's own copy of a program, from `startDir` or the nearest folder above that has one; else the one on PATH. */
export function findProgram(name: string, startDir: string, origin: ToolOrigin): Promise<string | undefined> {
  return findIn(programFolders(startDir, origin), name, origin);
}

/** Looks in `node_modules/.bin` and `.venv` only. Links are not resolved: a virtual environment works through one. */
export function findProjectProgram(name: string, folder: string, origin: ToolOrigin): Promise<string | undefined> {
  return findIn(projectFolders(folder), name, origin);
}

/** Where `findProgram` looks, in order. */
export function programFolders(startDir: string, origin: ToolOrigin): string[] {
  // Windows allows quotes around a folder.
  const path = (origin.env.PATH ?? "").split(delimiter).filter(Boolean);
  return [...projectFolders(startDir), ...path.map((folder) => resolve(origin.cwd, folder.replace(/^"(.*)"$/, "$1")))];
}

function projectFolders(folder: string): string[] {
  return ancestorsOf(folder).flatMap((each) => [join(each, "node_modules", ".bin"), join(each, VENV_PROGRAMS)]);
}

async function findIn(folders: string[], name: string, { env }: ToolOrigin): Promise<string | undefined> {
  for (const folder of folders) {
    const found = await which(join(folder, name), { nothrow: true, pathExt: env.PATHEXT ?? "" });
    if (found) return found;
  }
  return undefined;
}
