import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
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

/** Where a workspace's imports can come from: in a monorepo that includes the packages beside it. */
export function repositoryOf(root: string, origin: ToolOrigin): string {
  return projectAncestors(root, origin).find((each) => existsSync(join(each, ".git"))) ?? root;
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
