import { accessSync, constants, existsSync, mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { replaceFile } from "../disk/replace.ts";
import { listed } from "../text/count.ts";
import { messageOf } from "../text/message.ts";
import type { ShowPath } from "./answer.ts";

/** A file's bytes before and after an edit. Undefined stands for no file. */
export interface FileEdit {
  path: string;
  before: Buffer | undefined;
  after: Buffer | undefined;
  /** The permissions of a file that is moved here. */
  mode?: number;
}

/** Throws unless every file is as the edit found it, and can be written. */
export function checkWritable(files: FileEdit[], show: ShowPath): void {
  const obstacles = files.flatMap(({ path, before }) => {
    try {
      checkHolds(path, before);
      // Renaming a draft over it would replace even a read-only file.
      if (before && (statSync(path).mode & 0o222) === 0) throw new Error("it is read-only");
      if (before) accessSync(path, constants.W_OK);
      return [];
    } catch (error) {
      return `${show(path)}: ${messageOf(error)}`;
    }
  });
  if (obstacles.length > 0)
    throw new Error(listed("Nothing was written, because of these files", obstacles).join("\n"));
}

/** Writes all files or none. It never yields, so no other call sees half of it. */
export function writeAll(files: FileEdit[], show: ShowPath): void {
  for (const _ of writeEach(files, show));
}

/** Writes one file at each step. If one fails, it puts back those before it and throws. */
export function* writeEach(files: FileEdit[], show: ShowPath): Iterable<void> {
  checkWritable(files, show);
  // Deleting comes last, since a deleted file is the hardest to put back as it was.
  const ordered = files.toSorted((a, b) => +!a.after - +!b.after);
  for (const [index, file] of ordered.entries()) {
    try {
      checkHolds(file.path, file.before);
      put(file.path, file.after, file.mode);
    } catch (error) {
      const stuck = putBack(ordered.slice(0, index), show);
      const failure = `${show(file.path)} could not be written: ${messageOf(error)}`;
      const outcome = stuck.length > 0 ? listed("Written, and could not be put back", stuck) : ["Nothing is changed."];
      throw new Error([failure, ...outcome].join("\n"));
    }
    yield;
  }
}

/** Undoes the edits, and gives a line for each file where that failed. */
function putBack(files: FileEdit[], show: ShowPath): string[] {
  return files.flatMap(({ path, before, after }) => {
    try {
      checkHolds(path, after);
      put(path, before);
      return [];
    } catch (error) {
      return `${show(path)}: ${messageOf(error)}`;
    }
  });
}

function checkHolds(path: string, bytes: Buffer | undefined): void {
  if (!sameBytes(bytes, existsSync(path) ? readFileSync(path) : undefined)) throw new Error("it has changed since");
}

function put(path: string, bytes: Buffer | undefined, mode?: number): void {
  if (!bytes) rmSync(path);
  else if (existsSync(path)) replaceFile(path, bytes);
  else create(path, bytes, mode);
}

function create(path: string, bytes: Buffer, mode: number | undefined): void {
  // Made here first, so that it gets the usual permissions and not those of our private files.
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, "", { flag: "wx", mode });
  try {
    replaceFile(path, bytes);
  } catch (error) {
    rmSync(path);
    throw error;
  }
}

export function sameBytes(a: Buffer | undefined, b: Buffer | undefined): boolean {
  return a && b ? a.equals(b) : a === b;
}
