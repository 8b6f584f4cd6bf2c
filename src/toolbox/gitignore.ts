import { readFileSync } from "node:fs";
import { dirname, join, sep } from "node:path";
import ignore, { type Ignore } from "ignore";

/** The patterns of one ignore file, and the folder that they start at, which ends in a separator. */
export interface IgnoreRules {
  folder: string;
  patterns: Ignore;
}

/** The rules in an ignore file of a folder. Like Git, it passes over a file that cannot be read. */
export function readRules(folder: string, name: string): IgnoreRules[] {
  try {
    const text = readFileSync(join(folder, name), "utf8");
    return [{ folder: join(folder, sep), patterns: ignore({ ignorecase: false, allowRelativePaths: true }).add(text) }];
  } catch {
    return [];
  }
}

/** The first of the rules that names the path decides. The path of a folder must end in a separator. */
export function isIgnored(path: string, rules: IgnoreRules[]): boolean {
  for (const { folder, patterns } of rules) {
    const { ignored, unignored } = patterns.test(path.slice(folder.length).replaceAll(sep, "/"));
    if (ignored || unignored) return ignored;
  }
  return false;
}

/** A test of whether the `.gitignore` files under `root` leave a path out. It reads each of them once. */
export function gitIgnores(root: string): (path: string, isFolder: boolean) => boolean {
  /** The rules that hold in each folder, innermost first. Null for a folder that is itself ignored. */
  const known = new Map<string, IgnoreRules[] | null>();
  const rulesIn = (folder: string): IgnoreRules[] | null => {
    if (!known.has(folder)) {
      const outer = folder === root ? [] : test(folder, true) ? null : rulesIn(dirname(folder));
      known.set(folder, outer && [...readRules(folder, ".gitignore"), ...outer]);
    }
    return known.get(folder) ?? null;
  };
  const test = (path: string, isFolder: boolean): boolean => {
    const rules = rulesIn(dirname(path));
    return !rules || isIgnored(isFolder ? path + sep : path, rules);
  };
  return test;
}
