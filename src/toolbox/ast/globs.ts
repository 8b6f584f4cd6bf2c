import { sep } from "node:path";
import ignore from "ignore";

/** Tells whether a file, by any of its relative paths, fits one of the globs and none of those that start with `!`. */
export function globTest(globs: string[]): (paths: string[]) => boolean {
  const [wanted, unwanted] = [false, true].map((isNegative) => {
    const own = globs.filter((glob) => glob.startsWith("!") === isNegative).flatMap(withoutBraces);
    const rules = ignore({ ignorecase: false, allowRelativePaths: true });
    rules.add(own.map((glob) => glob.replace(/^!/, "").replace(/^\.\//, "/").replace(/^#/, "\\#")));
    const fits = (path: string): boolean => rules.ignores(path.replaceAll(sep, "/"));
    return own.length > 0 ? fits : undefined;
  });
  return (paths) => (!wanted || paths.some(wanted)) && !(unwanted && paths.some(unwanted));
}

function withoutBraces(glob: string): string[] {
  const [, before, choices, after] = /^(.*)\{([^{}]*,[^{}]*)\}(.*)$/.exec(glob) ?? [];
  return choices?.split(",").flatMap((choice) => withoutBraces(`${before}${choice}${after}`)) ?? [glob];
}
