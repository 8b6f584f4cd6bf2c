import { existsSync } from "node:fs";
import { join } from "node:path";
import { walk } from "../../disk/walk.ts";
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
export async function visitProject(root: string, visitor: Visitor, signal: AbortSignal): Promise<boolean> {
  let seen = 0;
  const entries = walk(root, null, { unreadable: (path, error) => visitor.unreadable?.(path, error) });
  await inSlices(entries, signal, ({ path, dirent, enter }) => {
    const { name } = dirent;
    if (++seen > MAX_ENTRIES) return false;
    if (!dirent.isDirectory()) visitor.file(path, name);
    else if (name === "node_modules") visitor.packages?.(path);
    else if (/env/.test(name) && existsSync(join(path, "pyvenv.cfg"))) visitVirtualenv(path, visitor);
    else if (!name.startsWith(".") && name !== "__pycache__" && visitor.enter?.(path, name) !== false) enter(null);
    return true;
  });
  return seen <= MAX_ENTRIES;
}

export function isBuildOutput(name: string): boolean {
  return name === "dist" || name === "build" || name === "target";
}

function visitVirtualenv(folder: string, visitor: Visitor): void {
  visitor.packages?.(join(folder, "Lib", "site-packages"));
  for (const { path } of walk(join(folder, "lib"), null, { unreadable() {} })) {
    visitor.packages?.(join(path, "site-packages"));
  }
}
