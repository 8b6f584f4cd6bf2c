import { accessSync, constants, existsSync, mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { replaceFile } from "../../disk/replace.ts";
import { listed } from "../../text/count.ts";
import { messageOf } from "../../text/message.ts";
import type { ShowPath } from "../answer.ts";
import { type FileEdit, sameBytes } from "./edit.ts";

/** Throws unless every file is as the edit found it, and can be written. */
export function checkWritable(files: FileEdit[], show: ShowPath): void {
  const obstacles = files.flatMap(({ path, before }) => {
    try {
      if (!sameBytes(before, existsSync(path) ? readFileSync(path) : undefined))
        throw new Error("it has changed since");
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
  checkWritable(files, show);
  // Deleting comes last, since a deleted file is the hardest to put back as it was.
  const ordered = files.toSorted((a, b) => +!a.after - +!b.after);
  for (const [index, file] of ordered.entries()) {
    try {
      put(file.path, file.after, file.mode);
    } catch (error) {
      const stuck = ordered.slice(0, index).flatMap(({ path, before }) => {
        try {
          put(path, before);
          return [];
        } catch (cause) {
          return `${show(path)}: ${messageOf(cause)}`;
        }
      });
      const failure = `${show(file.path)} could not be written: ${messageOf(error)}`;
      const outcome = stuck.length > 0 ? listed("Written, and could not be put back", stuck) : ["Nothing is changed."];
      throw new Error([failure, ...outcome].join("\n"));
    }
  }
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
