// Reads git's own files, since starting git would cost more than all the rest of a call.
import { existsSync, readFileSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";

/** The top of the work tree that holds `folder`; for a submodule, of its outermost superproject. */
export function gitRoot(folder: string, stopsAt: (folder: string) => boolean): string | undefined {
  let top = folder;
  while (!stopsAt(top) && !isWorkTree(top)) top = dirname(top);
  if (stopsAt(top)) return undefined;
  const outer = gitRoot(dirname(top), stopsAt);
  return outer && hasSubmodule(outer, top) ? outer : top;
}

/** The git folder that all work trees of a repository share. */
export function commonGitFolder(root: string): string {
  const dotGit = join(root, ".git");
  if (statSync(dotGit).isDirectory()) return dotGit;
  const own = resolve(root, readFileSync(dotGit, "utf8").replace("gitdir:", "").trim());
  const pointer = join(own, "commondir");
  return existsSync(pointer) ? resolve(own, readFileSync(pointer, "utf8").trim()) : own;
}

export function isWorkTree(folder: string): boolean {
  const dotGit = statSync(join(folder, ".git"), { throwIfNoEntry: false });
  return dotGit !== undefined && (dotGit.isFile() || existsSync(join(folder, ".git", "HEAD")));
}

/** At any depth: a submodule's own submodules count. */
function hasSubmodule(root: string, folder: string): boolean {
  const list = join(root, ".gitmodules");
  if (!existsSync(list)) return false;
  return [...readFileSync(list, "utf8").matchAll(/^[ \t]*path[ \t]*=(.*)$/gm)].some(([, written = ""]) => {
    const path = resolve(root, written.trim().replace(/^"(.*)"$/, "$1"));
    return path === folder || (path.length > root.length && folder.startsWith(path) && hasSubmodule(path, folder));
  });
}
