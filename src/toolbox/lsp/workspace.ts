import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import type { Language } from "./languages.ts";

/** The nearest folder that holds one of the language's project files or `.git`; else the project; else `folder`. */
export function workspaceOf(folder: string, language: Language, project: string): string {
  const markers = [...(language.roots ?? []), ".git"];
  return nearestWith(folder, markers) ?? ancestors(folder).find((each) => each === project) ?? folder;
}

/** Where a workspace's imports can come from: in a monorepo that includes the packages beside it. */
export function repositoryOf(root: string): string {
  return nearestWith(root, [".git"]) ?? root;
}

function nearestWith(folder: string, names: string[]): string | undefined {
  return ancestors(folder).find((each) => names.some((name) => existsSync(join(each, name))));
}

/** A stray package.json or a repository of dotfiles must not make all of the home or the disk one project. */
export function canBeProject(folder: string): boolean {
  return folder !== homedir() && folder !== dirname(folder);
}

function ancestors(folder: string): string[] {
  const found: string[] = [];
  for (let each = folder; canBeProject(each); each = dirname(each)) found.push(each);
  return found;
}
