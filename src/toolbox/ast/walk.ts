import { type Dirent, existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { dirname, join, sep } from "node:path";
import ignore, { type Ignore } from "ignore";
import { messageOf } from "../../text/message.ts";

/** A source file, something that is passed over by rule, or a folder that cannot be read. */
export type Found = { path: string } & ({ kind: "file" | "excluded" | "folder" } | { kind: "failed"; cause: string });

/** The patterns of one ignore file, and the folder that they start at. */
interface Rules {
  folder: string;
  patterns: Ignore;
}

const SKIPPED_FOLDERS = new Set(["node_modules", "dist", "build", "__pycache__", ".venv", "venv"]);

/** Walks for files with these endings. ast-grep could, but it would parse each one, and not tell what it left out. */
export function walk(root: string, endings: string[]): Iterable<Found> {
  const inherited = rulesAbove(root);
  // An ignored folder is searched if it is the one that was asked for.
  return visit(root, isIgnored(root + sep, inherited) ? [] : inherited, endings);
}

function* visit(folder: string, inherited: Rules[], endings: string[]): Iterable<Found> {
  let entries: Dirent[];
  let rules = inherited;
  try {
    entries = readdirSync(folder, { withFileTypes: true });
    if (entries.some(({ name }) => name === ".git" || name === ".gitignore")) rules = rulesIn(folder, inherited);
  } catch (error) {
    return yield { kind: "failed", path: folder, cause: messageOf(error) };
  }
  yield { kind: "folder", path: folder };
  for (const entry of entries) {
    const { name } = entry;
    const isSource = endings.some((ending) => name.endsWith(ending));
    if (name === ".git" || (entry.isFile() && !isSource)) continue;
    const path = join(folder, name);
    if (entry.isFile()) yield { kind: isIgnored(path, rules) ? "excluded" : "file", path };
    else if (!entry.isDirectory()) yield* isSource || isLinkToFolder(path) ? [{ kind: "excluded", path } as const] : [];
    else if (SKIPPED_FOLDERS.has(name) || isIgnored(path + sep, rules)) yield { kind: "excluded", path };
    else yield* visit(path, rules, endings);
  }
}

/** Those of the folders from the top of the repository down. Outside a repository there are none. */
function rulesAbove(root: string): Rules[] {
  const above: string[] = [];
  for (let folder = root; !existsSync(join(folder, ".git")); folder = dirname(folder)) {
    if (folder === dirname(folder)) return [];
    above.unshift(dirname(folder));
  }
  return above.reduce<Rules[]>((rules, folder) => rulesIn(folder, rules), []);
}

/** The rules that hold in a folder, strongest first. A repository inherits none. */
function rulesIn(folder: string, inherited: Rules[]): Rules[] {
  const own = [".gitignore", ".git/info/exclude"]
    .map((name) => join(folder, name))
    .filter((file) => existsSync(file) && statSync(file).isFile())
    .map((file) => ({
      folder: join(folder, sep),
      patterns: ignore({ ignorecase: false, allowRelativePaths: true }).add(readFileSync(file, "utf8")),
    }));
  return existsSync(join(folder, ".git")) ? own : [...own, ...inherited];
}

function isIgnored(path: string, rules: Rules[]): boolean {
  for (const { folder, patterns } of rules) {
    const { ignored, unignored } = patterns.test(path.slice(folder.length).replaceAll(sep, "/"));
    if (ignored || unignored) return ignored;
  }
  return false;
}

function isLinkToFolder(path: string): boolean {
  return existsSync(path + sep);
}
