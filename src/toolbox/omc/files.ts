import { type Dirent, existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { rename } from "../../disk/busy.ts";
import { replaceFile } from "../../disk/replace.ts";

const MAX_FILE_MB = 64;
const UTF8 = new TextDecoder("utf-8", { fatal: true });

/** A file that is there but cannot be understood. */
export class DamagedFile extends Error {
  constructor(file: string, cause: string) {
    super(`${file} is damaged (${cause}). It was left as it is: repair or replace it.`);
  }
}

/** A file's text without its byte order mark, or nothing if there is no such file. */
export function readText(file: string): string | undefined {
  const stats = statSync(file, { throwIfNoEntry: false });
  if (!stats) return undefined;
  if (!stats.isFile()) throw new Error(`${file} is not a regular file.`);
  if (stats.size > MAX_FILE_MB * 2 ** 20) throw new Error(`${file} is larger than ${MAX_FILE_MB} MB.`);
  try {
    return UTF8.decode(readFileSync(file));
  } catch (error) {
    if (codeOf(error) === "ENOENT") return undefined;
    throw error instanceof TypeError ? new DamagedFile(file, "it must be saved as UTF-8") : error;
  }
}

/** Replaces a file, whose path comes from `pathIn`, in one step. False if `isWanted` said no at the last moment. */
export function writeText(file: string, text: string, isWanted?: () => boolean): boolean {
  if (Buffer.byteLength(text) > MAX_FILE_MB * 2 ** 20) throw new Error(`${file} would pass ${MAX_FILE_MB} MB.`);
  let isWritten = true;
  replaceFile(file, text, { isWanted: () => (isWritten = isWanted?.() ?? true) });
  return isWritten;
}

/** Moves a damaged file out of the way, and gives a line for the result that says so. */
export function setAside(file: string): string {
  let stamp = Date.now();
  while (existsSync(`${file}.damaged-${stamp}`)) stamp++;
  rename(file, `${file}.damaged-${stamp}`);
  return `\nThe earlier file was damaged, and is kept as ${file}.damaged-${stamp}`;
}

/** The sorted names of a folder's files or folders, without links. None if there is no such folder. */
export function namesIn(folder: string, kind: "files" | "folders"): string[] {
  if (!existsSync(folder)) return [];
  const wanted = (entry: Dirent): boolean => (kind === "files" ? entry.isFile() : entry.isDirectory());
  return readdirSync(folder, { withFileTypes: true })
    .filter(wanted)
    .map((entry) => entry.name)
    .sort();
}

export function codeOf(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException).code;
}
