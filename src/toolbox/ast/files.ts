import { isUtf8 } from "node:buffer";
import { closeSync, fstatSync, openSync, readFileSync, readSync } from "node:fs";
import { stat } from "node:fs/promises";
import { dirname, join, relative, resolve, sep } from "node:path";
import { expandHome } from "../../config/origin.ts";
import { firstFew, listed } from "../../text/count.ts";
import { messageOf } from "../../text/message.ts";
import type { ToolContext } from "../../tools/tool.ts";
import { checkReadable, privateTest, realPath } from "../access.ts";
import { isWithin } from "../omc/confine.ts";
import { globTest } from "./globs.ts";
import { LANGUAGES } from "./languages.ts";
import type { Query } from "./pattern.ts";
import { type Visitor, visitSources } from "./sources.ts";

export interface FileSet {
  /** The folder that `files` start at. */
  root: string;
  /** How many files were read. */
  searched: number;
  /** Those of them that may match, sorted. */
  files: string[];
  /** Their bytes, if they were asked for. */
  contents: Map<string, Buffer>;
  /** The lines that tell what was left out. */
  coverage: string[];
  /** A file's path as results show it. */
  shown(file: string): string;
}

const SMALL_FILE: Buffer = Buffer.allocUnsafe(256 * 1024);
const MAX_FILE_BYTES = 32 * 1024 * 1024;
/** ast-grep passes over a file that is past both of these. */
const LARGE = { bytes: 3_000_000, lines: 200_000 };
/** ast-grep prints a match's whole line with each match, so 100 kB of minified code can take gigabytes. */
const MAX_LINE_COST = 100_000_000;
const LONG_LINE_BYTES = 20_000;
const MAX_EXCLUDED = 10;

/** Reads the files that a query covers. A file that it names is taken whatever its extension. */
export async function listFiles(
  { pattern, path, language, globs = [] }: Query,
  context: ToolContext,
  keepsContents = false,
): Promise<FileSet> {
  const project = await context.project();
  const target = resolve(project, expandHome(path, context.origin.userHome));
  await checkReadable(target, context);
  const stats = await stat(target).catch((error: NodeJS.ErrnoException) => {
    throw error.code === "ENOENT"
      ? new Error(`${target} does not exist.${/[*?{]/.test(path) ? " Pass a glob in globs." : ""}`)
      : error;
  });
  const isFolder = stats.isDirectory();
  if (!isFolder && !stats.isFile()) throw new Error(`${target} is neither a file nor a folder.`);
  const root = isFolder ? target : dirname(target);
  const shown = (file: string): string => {
    const path = resolve(root, file);
    return isWithin(project, path) ? relative(project, path) || "." : path;
  };

  const endings = LANGUAGES[language].extensions.map((extension) => `.${extension}`);
  const words = wordsOf(pattern);
  const rootLength = join(root, sep).length;
  const [files, skipped, excluded]: [string[], string[], string[]] = [[], [], []];
  const repositories: string[] = [];
  const contents = new Map<string, Buffer>();
  const fitsGlobs = globTest(globs);
  const projectLength = isWithin(project, root) ? join(project, sep).length : rootLength;
  let searched = 0;
  const unreadable = (path: string, error: unknown): void => void skipped.push(`${shown(path)}: ${messageOf(error)}`);
  const [isPrivate, realRoot] = [privateTest(context.origin), realPath(root)];
  const file = (path: string): void => {
    const name = path.slice(rootLength);
    if (!fitsGlobs([name, path.slice(projectLength)])) return;
    try {
      if (isPrivate(join(realRoot, name))) throw new Error("in the gateway's home");
      const source = readSource(path);
      searched++;
      if (!words.every((word) => word.test(source))) return;
      files.push(name);
      if (keepsContents) contents.set(name, Buffer.from(source, "latin1"));
    } catch (error) {
      unreadable(path, error);
    }
  };
  const visitor: Visitor = {
    file,
    unreadable,
    excluded: (path) => void excluded.push(shown(path)),
    repository: (path) => void repositories.push(shown(path)),
  };
  if (isFolder) await visitSources(root, endings, visitor, context.signal);
  else file(target);

  const scope = isFolder
    ? [`Covers ${endings.join(" ")} files${globs.length > 0 ? " that fit the globs" : ""}.${exclusions(excluded)}`]
    : [];
  if (repositories.length > 0) {
    scope.push(
      `Other repositories and work trees are left alone unless path names them: ${firstFew(repositories.sort(), MAX_EXCLUDED)}.`,
    );
  }
  const coverage = [...scope, ...listed("Not searched", skipped.sort())];
  if (searched === 0) throw new Error([`No ${language} file could be searched at ${target}.`, ...coverage].join("\n"));
  return { root, searched, files: files.sort(), contents, coverage, shown };
}

function exclusions(paths: string[]): string {
  if (paths.length === 0) return "";
  const shortest = paths.sort((a, b) => a.length - b.length);
  return ` Left out as links, packages, build output or ignored by Git: ${firstFew(shortest, MAX_EXCLUDED)}.`;
}

/** A file that lacks one of the pattern's plain words cannot match, and reading is far cheaper than parsing. */
function wordsOf(pattern: string): RegExp[] {
  // A comment in a pattern need not be matched.
  if (/\/[/*]|#|<!--/.test(pattern)) return [];
  const words = pattern.split(/[^\w$]+/).filter((word) => /^\w{2,}$/.test(word));
  // Some keywords match in either case.
  return [...new Set(words)].map((word) => new RegExp(word, "i"));
}

/** Reads a file as one character for each byte. Throws if ast-grep would skip it or run out of memory on it. */
function readSource(file: string): string {
  const bytes = readBytes(file);
  const size = bytes.length;
  if (!isUtf8(bytes)) throw new Error("not UTF-8");
  const source = bytes.toString("latin1");
  const lines = size < LONG_LINE_BYTES ? [] : source.split("\n");
  if (size > LARGE.bytes && lines.length > LARGE.lines) throw new Error("too large");
  if (lines.some(isMinified)) throw new Error("minified; format it first");
  return source;
}

/** Reads a file into a buffer that the next call reuses. Most files fit in it, which saves asking for their size. */
function readBytes(file: string): Buffer {
  const handle = openSync(file, "r");
  try {
    for (let size = 0; size < SMALL_FILE.length; ) {
      const read = readSync(handle, SMALL_FILE, size, SMALL_FILE.length - size, size);
      if (read === 0) return SMALL_FILE.subarray(0, size);
      size += read;
    }
    if (fstatSync(handle).size > MAX_FILE_BYTES) throw new Error("too large");
    return readFileSync(handle);
  } finally {
    closeSync(handle);
  }
}

/** Punctuation is counted as an estimate of the possible matches, so a line with one long string is not minified. */
function isMinified(line: string): boolean {
  if (line.length < LONG_LINE_BYTES) return false;
  const enough = Math.ceil(MAX_LINE_COST / line.length);
  return line.split(/[(,;<]/, enough + 1).length > enough;
}
