import { sep } from "node:path";
import { walk } from "../../disk/walk.ts";
import { messageOf } from "../../text/message.ts";
import { inSlices } from "../../time/slices.ts";
import { codeOf } from "./files.ts";

const MAX_DEPTH = 10;

/** The files below `root` whose names match, in order. What cannot be looked into is added to `skipped`, with why. */
export async function filesBelow(
  root: string,
  wanted: RegExp,
  skipped: string[],
  signal: AbortSignal,
): Promise<string[]> {
  const files: string[] = [];
  const unreadable = (folder: string, error: unknown): void => {
    if (codeOf(error) !== "ENOENT") skipped.push(`${folder}: ${messageOf(error)}`);
  };
  await inSlices(walk(root, 0, { unreadable }), signal, ({ path, dirent, state: depth, enter }) => {
    if (dirent.isSymbolicLink()) skipped.push(`${path}: symbolic links are not followed`);
    else if (dirent.isFile() && wanted.test(dirent.name)) files.push(path);
    else if (dirent.isDirectory() && depth < MAX_DEPTH) enter(depth + 1);
    else if (dirent.isDirectory()) skipped.push(`${path}: deeper than ${MAX_DEPTH} folders`);
  });
  // With the separator sorting first, a folder's files stand where its name does.
  return files.sort((a, b) => (a.replaceAll(sep, "\0") < b.replaceAll(sep, "\0") ? -1 : 1));
}
