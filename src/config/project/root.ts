import { existsSync, readFileSync, realpathSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { commonGitFolder, isWorkTree } from "../../disk/git.ts";
import type { Origin } from "../origin.ts";

export const PROJECT_FILE = ".mcp-facade.json";

/** The top of the work tree. Outside git it is the nearest folder with a project file, or else the working directory. */
export function projectRoot({ cwd, userHome }: Origin): string {
  const folders = foldersUpTo(cwd, userHome).filter((folder) => folder !== userHome && folder !== dirname(folder));
  return folders.find(hasGit) ?? folders.find((folder) => existsSync(join(folder, PROJECT_FILE))) ?? cwd;
}

/** A folder and those above it, up to `last` or else to the top of the file system. */
export function foldersUpTo(folder: string, last?: string): string[] {
  return folder === last || folder === dirname(folder) ? [folder] : [folder, ...foldersUpTo(dirname(folder), last)];
}

/** What all work trees of a repository have in common. Outside git it is the folder itself. */
export function repositoryOf(root: string): string {
  const real = existsSync(root) ? realpathSync.native(root) : root;
  try {
    // Any folder can bring a `.git` file that points at a trusted repository, so the repository has to point back.
    const own = resolve(real, readFileSync(join(real, ".git"), "utf8").replace("gitdir:", "").trim());
    const common = realpathSync.native(commonGitFolder(real));
    const back = resolve(own, readFileSync(join(own, "gitdir"), "utf8").trim());
    const isRegistered = dirname(dirname(realpathSync.native(own))) === common;
    return isRegistered && realpathSync.native(dirname(back)) === real ? common.replace(/[\\/]\.git$/, "") : real;
  } catch {
    // It is no linked work tree.
    return real;
  }
}

function hasGit(folder: string): boolean {
  try {
    return isWorkTree(folder);
  } catch {
    // A folder that is closed to us is no project of ours.
    return false;
  }
}
