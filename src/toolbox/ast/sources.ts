import { existsSync } from "node:fs";
import { dirname, join, sep } from "node:path";
import { isWorkTree } from "../../disk/git.ts";
import { walk } from "../../disk/walk.ts";
import { inSlices } from "../../time/slices.ts";
import { type IgnoreRules, isIgnored, readRules } from "../gitignore.ts";

export interface Visitor {
  file(path: string): void;
  /** Something that is passed over by rule. */
  excluded(path: string): void;
  /** Another work tree, a submodule or a repository of its own, which is not entered. */
  repository(path: string): void;
  unreadable(path: string, error: unknown): void;
}

const SKIPPED_FOLDERS = new Set(["node_modules", "dist", "build", "__pycache__", ".venv", "venv"]);

/**
 * Visits the files with these endings. ast-grep's own walk would parse every file, and would not say what it left out.
 */
export function visitSources(root: string, endings: string[], visitor: Visitor, signal: AbortSignal): Promise<void> {
  const inherited = rulesAbove(root);
  // An ignored folder is searched if it is the one that was asked for.
  const entries = walk(root, isIgnored(root + sep, inherited) ? [] : inherited, {
    listed: (folder, dirents, rules) =>
      dirents.some(({ name }) => name === ".git" || name === ".gitignore") ? rulesIn(folder, rules) : rules,
    unreadable: visitor.unreadable,
  });
  return inSlices(entries, signal, ({ path, dirent, state: rules, enter }) => {
    const { name } = dirent;
    const isSource = endings.some((ending) => name.endsWith(ending));
    if (name === ".git" || (dirent.isFile() && !isSource)) return;
    if (dirent.isFile() && !isIgnored(path, rules)) visitor.file(path);
    else if (dirent.isDirectory() && !SKIPPED_FOLDERS.has(name) && !isIgnored(path + sep, rules)) {
      if (isWorkTree(path)) visitor.repository(path);
      else enter(rules);
    }
    // With a separator after it, a link exists only if it leads to a folder.
    else if (isSource || dirent.isDirectory() || existsSync(path + sep)) visitor.excluded(path);
  });
}

/** The rules of the folders from the top of the repository down. Outside a repository there are none. */
function rulesAbove(root: string): IgnoreRules[] {
  const above: string[] = [];
  for (let folder = root; !existsSync(join(folder, ".git")); folder = dirname(folder)) {
    if (folder === dirname(folder)) return [];
    above.unshift(dirname(folder));
  }
  return above.reduce<IgnoreRules[]>((rules, folder) => rulesIn(folder, rules), []);
}

/** The rules that hold in a folder, strongest first. A repository inherits none. */
function rulesIn(folder: string, inherited: IgnoreRules[]): IgnoreRules[] {
  const own = [".gitignore", ".git/info/exclude"].flatMap((name) => readRules(folder, name));
  return existsSync(join(folder, ".git")) ? own : [...own, ...inherited];
}
