import { existsSync, readFileSync, statSync } from "node:fs";
import { basename, dirname } from "node:path";
import { replaceFile } from "../../disk/replace.ts";
import { pathIn } from "./confine.ts";

export const PREVIOUS = ".previous";

export function previousOf(file: string): string {
  return pathIn(dirname(file), basename(file) + PREVIOUS);
}

/** Copies a file that is about to lose content, and gives a line for the result that says how to get it back. */
export function keepPrevious(file: string): string {
  if (!existsSync(file)) return "";
  const copy = previousOf(file);
  replaceFile(copy, readFileSync(file), { mode: statSync(file).mode & 0o777, durable: false });
  return `\nTo undo this, copy ${copy} over ${basename(file)}.`;
}
