import { existsSync } from "node:fs";
import { basename, dirname } from "node:path";
import { extensionOf, type Language } from "./languages.ts";
import type { Changes, FileTree } from "./tree.ts";

export interface Change {
  path: string;
  /** The protocol's `FileChangeType`. */
  type: typeof CREATED | typeof CHANGED | typeof DELETED;
}

export const CREATED = 1;
export const CHANGED = 2;
const DELETED = 3;

/** Those of the changes that can alter the answers of a server for `language`. */
export function changesFor(language: Language, changes: Changes, tree: FileTree): Change[] {
  return [...changes].flatMap(([path, existed]): Change | [] => {
    if (!isSource(path, language) && !isSetting(path, language)) return [];
    if (tree.files.has(path) || (!tree.follows(dirname(path)) && existsSync(path)))
      return { path, type: existed ? CHANGED : CREATED };
    return existed ? { path, type: DELETED } : [];
  });
}

/** Whether this is a file of the language, or one that those can import. */
export function isSource(path: string, language: Language): boolean {
  const extension = extensionOf(path);
  return Object.hasOwn(language.ids, extension) || Boolean(language.imports?.includes(extension));
}

/** Whether this is a project file, a lock file or a folder of installed packages. */
export function isSetting(path: string, language: Language): boolean {
  const name = basename(path);
  return Boolean(language.roots?.includes(name) || language.settings?.test(name));
}
