import { existsSync } from "node:fs";
import { join } from "node:path";
import type { ToolOrigin } from "../../tools/tool.ts";
import { projectAncestors, realOrSame } from "../folders.ts";
import type { Language } from "./languages.ts";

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
