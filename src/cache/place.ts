import { dirname, isAbsolute, sep } from "node:path";
import type { Origin } from "../config/origin.ts";
import { commonGitFolder, gitRoot } from "../disk/git.ts";

/** The folders that a server can see, and so may describe in its catalog. */
export interface Place {
  folders: string[];
  /** For each folder, its repository, which worktrees have in common. Outside git it is the folder itself. */
  projects: string[];
}

/** Every server of a session asks about the same few folders. */
const known = new WeakMap<Origin, Map<string, string>>();

export function placeOf(folders: string[], origin: Origin): Place {
  const projects = known.get(origin) ?? new Map<string, string>();
  known.set(origin, projects);
  for (const folder of folders) if (!projects.has(folder)) projects.set(folder, projectOf(folder, origin.userHome));
  return { folders: [...new Set(folders)], projects: [...new Set(folders.map((each) => projects.get(each) ?? each))] };
}

/** Whether only one has a project, or each has one that the other lacks and none of those lies inside another. */
export function areUnrelated(first: Place, second: Place): boolean {
  if (first.projects.length === 0) return second.projects.length > 0;
  const ours = first.projects.filter((project) => !second.projects.includes(project));
  const theirs = second.projects.filter((project) => !first.projects.includes(project));
  const areApart = (a: string, b: string): boolean => !a.startsWith(b + sep) && !b.startsWith(a + sep);
  return ours.length > 0 && theirs.length > 0 && ours.every((a) => theirs.every((b) => areApart(a, b)));
}

function projectOf(folder: string, userHome: string): string {
  try {
    const root = isAbsolute(folder) && gitRoot(folder, (each) => each === userHome || each === dirname(each));
    return root ? commonGitFolder(root).replace(/[\\/]\.git$/, "") : folder;
  } catch {
    // A folder whose git files cannot be read is a project of its own.
    return folder;
  }
}
