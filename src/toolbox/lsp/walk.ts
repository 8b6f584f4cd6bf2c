import { type Dirent, existsSync, readdirSync } from "node:fs";
import { join, sep } from "node:path";
import { inSlices } from "../../time/slices.ts";

export const MAX_ENTRIES = 500_000;

export interface Visitor {
  file(path: string, name: string): void;
  /** Says whether to go into a folder of the project's own. */
  enter?(path: string, name: string): boolean;
  /** A folder of installed packages, which is not entered. */
  packages?(path: string): void;
  unreadable?(path: string, error: unknown): void;
}

/** Visits the files under `root`, shallow ones first, outside hidden folders and packages. Says if it saw them all. */
export async function walk(root: string, visitor: Visitor, signal: AbortSignal): Promise<boolean> {
  const folders = [root];
  let seen = 0;
  function* entries(): Iterable<[string, Dirent]> {
    for (const folder of folders) {
      for (const entry of entriesOf(folder, visitor)) {
        if (++seen > MAX_ENTRIES) return;
        yield [folder.endsWith(sep) ? folder + entry.name : folder + sep + entry.name, entry];
      }
    }
  }
  await inSlices(entries(), signal, ([path, entry]) => {
    const { name } = entry;
    if (!entry.isDirectory()) visitor.file(path, name);
    else if (name === "node_modules") visitor.packages?.(path);
    else if (/env/.test(name) && existsSync(join(path, "pyvenv.cfg"))) visitEnvironment(path, visitor);
    else if (!name.startsWith(".") && name !== "__pycache__" && visitor.enter?.(path, name) !== false)
      folders.push(path);
  });
  return seen <= MAX_ENTRIES;
}

export function isBuildOutput(name: string): boolean {
  return name === "dist" || name === "build" || name === "target";
}

function visitEnvironment(path: string, visitor: Visitor): void {
  visitor.packages?.(join(path, "Lib", "site-packages"));
  for (const { name } of entriesOf(join(path, "lib"), {})) visitor.packages?.(join(path, "lib", name, "site-packages"));
}

function entriesOf(folder: string, visitor: Pick<Visitor, "unreadable">): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch (error) {
    visitor.unreadable?.(folder, error);
    return [];
  }
}
