import { basename } from "node:path";
import { fileStamp } from "../../disk/stamp.ts";
import type { ToolContext } from "../../tools/tool.ts";
import { projectAncestors } from "../folders.ts";
import { extensionOf, type Language } from "./languages.ts";
import { visitProject } from "./project-files.ts";

/** The state on disk of every file that can change a server's answers. A watcher would report changes too late. */
export interface Snapshot {
  stamps: ReadonlyMap<string, string>;
  complete: boolean;
}

export interface Change {
  path: string;
  /** The protocol's `FileChangeType`. */
  type: typeof CREATED | typeof CHANGED | typeof DELETED;
}

export const CREATED = 1;
export const CHANGED = 2;
export const DELETED = 3;

export async function takeSnapshot(
  folder: string,
  language: Language,
  { origin, signal }: ToolContext,
): Promise<Snapshot> {
  const stamps = new Map<string, string>();
  const extensions = new Set([...Object.keys(language.ids), ...(language.imports ?? [])]);
  const file = (path: string, name: string): void => {
    const stamp = (extensions.has(extensionOf(name)) || isSetting(name, language)) && fileStamp(path);
    if (stamp) stamps.set(path, stamp);
  };
  const deep = projectAncestors(folder, origin).length > 0;
  const complete = await visitProject(
    folder,
    { file, packages: (path) => file(path, basename(path)), enter: () => deep },
    signal,
  );
  return { stamps, complete };
}

export function changesBetween(before: Snapshot, after: Snapshot): Change[] {
  const changes: Change[] = [];
  for (const [path, stamp] of after.stamps) {
    const old = before.stamps.get(path);
    if (old !== stamp) changes.push({ path, type: old ? CHANGED : CREATED });
  }
  for (const path of before.stamps.keys()) if (!after.stamps.has(path)) changes.push({ path, type: DELETED });
  return changes;
}

/** Whether this names a project file, a lock file or a folder of installed packages. */
export function isSetting(name: string, language: Language): boolean {
  return Boolean(language.roots?.includes(name) || language.settings?.test(name));
}
