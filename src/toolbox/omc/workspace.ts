import { existsSync } from "node:fs";
import { join, sep } from "node:path";
import type { ToolOrigin } from "../../tools/tool.ts";
import { projectAncestors, tempFolder } from "../folders.ts";

/** Makes a folder of several repositories one project. */
export const WORKSPACE_MARKER = ".omc-workspace";

const SYSTEM_FOLDER = /^(\/private)?\/(tmp$|var$|(etc|usr|bin|sbin|dev|proc|sys)(\/|$))|^\w:\\(windows|program files)/i;

/** The nearest marked folder, unless it is hidden, or one in which a marker would capture unrelated projects. */
export function workspaceRoot(directory: string, origin: ToolOrigin): string | undefined {
  const folder = projectAncestors(directory, origin).find((each) => existsSync(join(each, WORKSPACE_MARKER)));
  if (!folder || folder.includes(`${sep}.`) || folder === tempFolder(origin)) return undefined;
  return SYSTEM_FOLDER.test(folder) ? undefined : folder;
}
