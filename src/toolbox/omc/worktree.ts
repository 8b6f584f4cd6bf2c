import { existsSync, readFileSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { realOrSame } from "../folders.ts";

/** The main work tree, if `root` is a linked one. Anyone can write a `.git` file, so the main one must list it too. */
export function mainWorkTree(root: string): string | undefined {
  const dotGit = join(root, ".git");
  if (!statSync(dotGit, { throwIfNoEntry: false })?.isFile()) return undefined;
  const own = realOrSame(resolve(root, readFileSync(dotGit, "utf8").replace("gitdir:", "").trim()));
  const [pointer, common] = [join(own, "gitdir"), dirname(dirname(own))];
  if (basename(common) !== ".git" || !existsSync(pointer)) return undefined;
  return realOrSame(resolve(own, readFileSync(pointer, "utf8").trim())) === dotGit ? dirname(common) : undefined;
}
