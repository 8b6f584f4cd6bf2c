import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { messageOf } from "../../text/message.ts";
import { codeOf } from "./files.ts";

const MAX_DEPTH = 10;

/** The files below `folder` whose names match, in order. What cannot be looked into is added to `skipped`, with why. */
export async function* filesBelow(
  folder: string,
  wanted: RegExp,
  skipped: string[],
  depth = 0,
): AsyncGenerator<string> {
  const entries = await readdir(folder, { withFileTypes: true }).catch((error) => {
    if (codeOf(error) !== "ENOENT") skipped.push(`${folder}: ${messageOf(error)}`);
    return [];
  });
  for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
    const path = join(folder, entry.name);
    if (entry.isSymbolicLink()) skipped.push(`${path}: symbolic links are not followed`);
    else if (entry.isFile() && wanted.test(entry.name)) yield path;
    else if (entry.isDirectory() && depth < MAX_DEPTH) yield* filesBelow(path, wanted, skipped, depth + 1);
    else if (entry.isDirectory()) skipped.push(`${path}: deeper than ${MAX_DEPTH} folders`);
  }
}
