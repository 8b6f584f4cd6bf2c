import { readFileSync } from "node:fs";
import { basename, dirname, join, relative, sep } from "node:path";
import ignore, { type Ignore } from "ignore";

/** A test of whether the `.gitignore` files under `root` leave a path out. It reads each of them once. */
export function gitIgnores(root: string): (path: string, isFolder: boolean) => boolean {
  /** The rules that hold in each folder, innermost first. Null for a folder that is itself ignored. */
  const known = new Map<string, [folder: string, rules: Ignore][] | null>();
  const rulesIn = (folder: string): [string, Ignore][] | null => {
    let all = known.get(folder);
    if (all === undefined) {
      const outer = folder === root ? [] : isIgnored(folder, true) ? null : rulesIn(dirname(folder));
      const own = outer && readRules(folder);
      all = outer && own ? [[folder, own], ...outer] : outer;
      known.set(folder, all);
    }
    return all;
  };
  const isIgnored = (path: string, isFolder: boolean): boolean => {
    const all = rulesIn(dirname(path));
    // The library refuses a name that is only dots.
    if (!all || /^\.+$/.test(basename(path))) return !all;
    for (const [folder, rules] of all) {
      const { ignored, unignored } = rules.test(relative(folder, path).replaceAll(sep, "/") + (isFolder ? "/" : ""));
      if (ignored || unignored) return ignored;
    }
    return false;
  };
  return isIgnored;
}

function readRules(folder: string): Ignore | undefined {
  try {
    return ignore({ ignorecase: false, allowRelativePaths: true }).add(
      readFileSync(join(folder, ".gitignore"), "utf8"),
    );
  } catch {
    return undefined;
  }
}
