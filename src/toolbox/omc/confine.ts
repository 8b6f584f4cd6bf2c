import { existsSync, lstatSync, realpathSync } from "node:fs";
import { isAbsolute, join, relative, sep } from "node:path";

/** The path of `names` below `folder`, existing or not. Throws if a name or a symbolic link would lead out of it. */
export function pathIn(folder: string, ...names: string[]): string {
  let path = folder;
  for (const name of names) {
    if (/^\.{0,2}$|[/\\\0]/.test(name) || (sep === "\\" && name.includes(":"))) {
      throw new Error(`${JSON.stringify(name)} cannot be used as a file name.`);
    }
    path = join(path, name);
    if (lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink()) path = follow(path, folder);
  }
  return path;
}

/** Whether `path` is `folder` or lies below it, going by their text. */
export function isWithin(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way !== ".." && !way.startsWith(`..${sep}`) && !isAbsolute(way);
}

function follow(link: string, folder: string): string {
  const target = existsSync(link) ? realpathSync.native(link) : undefined;
  if (target && isWithin(realpathSync.native(folder), target)) return target;
  throw new Error(
    `${link} is a symbolic link that leads ${target ? `outside ${folder}` : "nowhere"}, so it is not followed. To keep these files elsewhere, set OMC_STATE_DIR.`,
  );
}
