import { type Dirent, existsSync, readdirSync } from "node:fs";
import { join, sep } from "node:path";
import { setImmediate } from "node:timers/promises";
import { now } from "../../time/wait.ts";

export const MAX_ENTRIES = 500_000;
const SLICE_MS = 4;

export interface Visitor {
  file(path: string, name: string): void;
  /** Says whether to go into a folder of the project's own. */
  enter?(name: string): boolean;
  /** A folder of installed packages, which is not entered. */
  packages?(path: string): void;
  unreadable?(path: string, error: unknown): void;
}

/**
 * Visits the files under `root`, shallow ones first, outside hidden folders and installed packages. Says whether it
 * saw them all. Blocking calls are several times faster than the thread pool, so it makes them in short slices.
 */
export async function walk(root: string, visitor: Visitor, signal: AbortSignal): Promise<boolean> {
  const folders = [root];
  let seen = 0;
  let sliceEnd = now() + SLICE_MS;
  for (const folder of folders) {
    for (const entry of entriesOf(folder, visitor)) {
      if (++seen > MAX_ENTRIES) return false;
      const { name } = entry;
      const path = folder.endsWith(sep) ? folder + name : folder + sep + name;
      if (!entry.isDirectory()) visitor.file(path, name);
      else if (name === "node_modules") visitor.packages?.(path);
      else if (/env/.test(name) && existsSync(join(path, "pyvenv.cfg"))) visitEnvironment(path, visitor);
      else if (!name.startsWith(".") && name !== "__pycache__" && visitor.enter?.(name) !== false) folders.push(path);
      if (now() < sliceEnd) continue;
      await setImmediate();
      signal.throwIfAborted();
      sliceEnd = now() + SLICE_MS;
    }
  }
  return true;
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
