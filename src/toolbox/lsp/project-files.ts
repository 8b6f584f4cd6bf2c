import { existsSync } from "node:fs";
import { join } from "node:path";
import { walk } from "../../disk/walk.ts";
import { inSlices } from "../../time/slices.ts";

export const MAX_ENTRIES = 500_000;
export const NEVER_ENTERED: ReadonlySet<string> = new Set([".git", ".hg", ".svn", ".jj", ".omc", "__pycache__"]);

export interface Visitor {
  file(path: string, isLink: boolean): void;
  /** Says whether to go into a folder of the project's own. */
  enter?(path: string, name: string): boolean;
  /** A hidden folder, which is not gone into. */
  hidden?(path: string): void;
  unreadable?(path: string, error: unknown): void;
}

/** Visits the files under `root`, shallow ones first, outside hidden folders and packages. Says if it saw them all. */
export async function visitProject(root: string, visitor: Visitor, signal: AbortSignal): Promise<boolean> {
  let seen = 0;
  const entries = walk(root, null, { unreadable: (path, error) => visitor.unreadable?.(path, error) });
  await inSlices(entries, signal, ({ path, dirent, enter }) => {
    const { name } = dirent;
    if (++seen > MAX_ENTRIES) return false;
    if (!dirent.isDirectory()) visitor.file(path, dirent.isSymbolicLink());
    else if (NEVER_ENTERED.has(name) || packageFolders(path, name)) return true;
    else if (name.startsWith(".")) visitor.hidden?.(path);
    else if (visitor.enter?.(path, name) !== false) enter(null);
    return true;
  });
  return seen <= MAX_ENTRIES;
}

export function isBuildOutput(name: string): boolean {
  return name === "dist" || name === "build" || name === "target";
}

/** If this folder is for installed packages, the folders that list them. */
export function packageFolders(folder: string, name: string): string[] | undefined {
  if (name === "node_modules") return [folder];
  if (!/env/.test(name) || !existsSync(join(folder, "pyvenv.cfg"))) return undefined;
  const libraries = [...walk(join(folder, "lib"), null, { unreadable() {} })].map(({ path }) => path);
  return [join(folder, "Lib"), ...libraries].map((each) => join(each, "site-packages"));
}
