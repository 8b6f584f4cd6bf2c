import { existsSync } from "node:fs";
import { dirname, join, sep } from "node:path";

/** Makes a folder of several repositories one project. */
export const WORKSPACE_MARKER = ".omc-workspace";

const SYSTEM_FOLDER = /^(\/private)?\/(tmp$|var$|(etc|usr|bin|sbin|dev|proc|sys)(\/|$))|^\w:\\(windows|program files)/i;

/** The nearest marked folder, unless it is one in which a marker would capture unrelated projects. */
export function workspaceRoot(directory: string, home: string, temp: string): string | undefined {
  for (let folder = directory; folder !== home && folder !== dirname(folder); folder = dirname(folder)) {
    if (!existsSync(join(folder, WORKSPACE_MARKER))) continue;
    const isHidden = folder.includes(`${sep}.`);
    return isHidden || folder === temp || SYSTEM_FOLDER.test(folder) ? undefined : folder;
  }
  return undefined;
}
