import { existsSync } from "node:fs";
import { dirname, join, sep } from "node:path";
import { gitRoot, isWorkTree } from "../../disk/git.ts";
import type { ToolContext, ToolOrigin } from "../../tools/tool.ts";
import { projectAncestors, realOrSame } from "../folders.ts";
import { languageOf } from "./configured.ts";
import type { Language } from "./languages.ts";

/** Files that one server answers for. */
export interface Workspace {
  language: Language;
  root: string;
  files: string[];
}

/** The nearest folder that holds one of the language's project files or `.git`; else the project; else `folder`. */
export function workspaceOf(folder: string, language: Language, project: string, origin: ToolOrigin): string {
  const ancestors = projectAncestors(folder, origin);
  const markers = [...(language.roots ?? []), ".git"];
  const marked = ancestors.find((each) => markers.some((name) => existsSync(join(each, name))));
  return marked ?? ancestors.find((each) => each === realOrSame(project)) ?? folder;
}

/** All that a workspace can use or be used by: its repository, with any superproject; outside Git, the project. */
export function repositoryOf(root: string, project: string, origin: ToolOrigin): string {
  const ancestors = projectAncestors(root, origin);
  const own = ancestors.find((each) => existsSync(join(each, ".git")));
  if (!own) return ancestors.find((each) => each === realOrSame(project)) ?? root;
  const outer = gitRoot(own, (folder) => !ancestors.includes(folder)) ?? own;
  // A repository in a hidden folder is not among the files of the one around it.
  return own.slice(outer.length).includes(`${sep}.`) || !isWorkTree(own) ? own : outer;
}

/** Files of no known language are left out. */
export async function byWorkspace(files: string[], context: ToolContext): Promise<Workspace[]> {
  const project = await context.project();
  const roots = new Map<string, string>();
  const groups = new Map<string, Workspace>();
  for (const path of files) {
    const language = languageOf(path, context);
    if (!language) continue;
    const place = `${language.id}\0${dirname(path)}`;
    const root = roots.get(place) ?? workspaceOf(dirname(path), language, project, context.origin);
    roots.set(place, root);
    const key = `${language.id}\0${root}`;
    if (!groups.get(key)?.files.push(path)) groups.set(key, { language, root, files: [path] });
  }
  return [...groups.values()];
}
