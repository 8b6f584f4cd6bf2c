import { statSync } from "node:fs";
import { readFile, stat } from "node:fs/promises";
import { basename, dirname, extname, isAbsolute, join, relative, resolve } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { expandTilde } from "../../config/paths.ts";
import { messageOf } from "../../wire/errors.ts";
import { astGrep, type Job } from "./ast-grep.ts";
import { LANGUAGES } from "./languages.ts";
import type { Query } from "./pattern.ts";

export interface FileSet {
  /** The folder that `files` start at. */
  root: string;
  files: string[];
  /** What belongs to the search but cannot be searched, each with its reason. */
  skipped: string[];
  /** What a walk leaves out by rule, as a sentence. */
  scope: string | undefined;
  /** A file's path as results show it. */
  shown(file: string): string;
}

const SKIPPED_FOLDERS = ["node_modules", ".git", "dist", "build", "__pycache__", ".venv", "venv"];
const REASONS: Readonly<Record<string, string>> = {
  invalidUtf8: "not UTF-8",
  fileTooLarge: "too large",
  permissionDenied: "permission denied",
};
const ENTRY = /^sg: entity\|file\|(.+?): (?:language=\w+|skipped=(\w+))$/gms;
/** ast-grep prints a match's whole line with each match, so 100 kB of minified code can take gigabytes. */
const MAX_LINE_COST = 100_000_000;
const LONG_LINE_BYTES = 20_000;
const STATS_A_TURN = 500;

/** The files that a query covers, sorted. A file that it names is taken whatever its extension. */
export async function listFiles(job: Job, { path, language }: Query): Promise<FileSet> {
  const project = await job.context.project();
  const target = resolve(project, expandTilde(path));
  const stats = await stat(target).catch((error: NodeJS.ErrnoException) => {
    throw error.code === "ENOENT" ? new Error(`${target} does not exist.`) : error;
  });
  const isFolder = stats.isDirectory();
  if (!isFolder && !stats.isFile()) throw new Error(`${target} is neither a file nor a folder.`);
  const root = isFolder ? target : dirname(target);
  const endings = LANGUAGES[language].extensions.map((extension) => `.${extension}`);

  // A word that no file holds makes ast-grep walk and read, but not parse.
  const options = ["--pattern=mcpfacadelisting", "--inspect=entity", "--no-ignore=hidden"];
  options.push(...SKIPPED_FOLDERS.map((folder) => `--globs=!${folder}/`));
  const globs = isFolder ? endings.map((ending) => `*${ending}`) : ["*"];
  const start = isFolder ? "." : `./${basename(target)}`;
  const report = await astGrep(job, { command: "run", language, globs, options, cwd: root }, [start]);

  const shown = (file: string): string => {
    const inside = relative(project, join(root, file));
    return inside.startsWith("..") || isAbsolute(inside) ? join(root, file) : inside;
  };
  const files: string[] = [];
  const skipped = [...report.matchAll(/^ERROR: (?:\.[\\/])?(.*)/gm)].map(([, failure = ""]) => failure);
  for (const [index, [, file = "", reason]] of [...report.matchAll(ENTRY)].entries()) {
    if (index % STATS_A_TURN === 0) await nextTurn(undefined, { signal: job.context.signal });
    if (isFolder && !endings.includes(extname(file))) continue;
    const obstacle = reason ? (REASONS[reason] ?? reason) : await obstacleIn(join(root, file));
    if (!obstacle || reason === "emptyFile") files.push(file);
    else skipped.push(`${shown(file)}: ${obstacle}`);
  }
  const scope = `Covers ${endings.join(" ")} files, except symbolic links, what Git ignores and ${SKIPPED_FOLDERS.join(", ")}.`;
  if (files.length === 0) {
    const why = [isFolder ? scope : [], listed("Not searched", skipped)].flat();
    throw new Error([`No ${language} file could be searched at ${target}.`, ...why].join("\n"));
  }
  return { root, files: files.sort(), skipped: skipped.sort(), scope: isFolder ? scope : undefined, shown };
}

/** The lines that tell what a search left out. */
export function coverage({ scope, skipped }: FileSet): string[] {
  return [...(scope ? [scope] : []), ...listed("Not searched", skipped)];
}

/** A heading with the true count, and the first items. Nothing for no items. */
export function listed(heading: string, items: string[], limit = 20): string[] {
  if (items.length === 0) return [];
  const count = items.length > limit ? `first ${limit} of ${items.length}` : items.length;
  return [`${heading} (${count}):`, ...items.slice(0, limit).map((item) => `- ${item}`)];
}

export function counted(count: number, noun: "file" | "match"): string {
  return `${count} ${noun}${count === 1 ? "" : noun === "match" ? "es" : "s"}`;
}

async function obstacleIn(file: string): Promise<string | undefined> {
  try {
    // The file was just read, so this is answered from memory, at a fraction of the cost of the thread pool.
    if (statSync(file).size < LONG_LINE_BYTES) return undefined;
    return isMinified(await readFile(file, "latin1")) ? "minified; format it first" : undefined;
  } catch (error) {
    return messageOf(error);
  }
}

/** Punctuation stands for the number of possible matches, so that one long string does not count. */
function isMinified(source: string): boolean {
  return source.split("\n").some((line) => {
    if (line.length < LONG_LINE_BYTES) return false;
    const enough = Math.ceil(MAX_LINE_COST / line.length);
    return line.split(/[(,;<]/, enough + 1).length > enough;
  });
}
