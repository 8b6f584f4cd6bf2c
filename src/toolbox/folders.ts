import { existsSync, realpathSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import type { ToolOrigin } from "../tools/tool.ts";

/** The folder for temporary files, by the origin's variables. */
export function tempFolder({ cwd, env, userHome }: ToolOrigin): string {
  if (process.platform === "win32") return resolve(cwd, env.TEMP || env.TMP || join(userHome, "AppData/Local/Temp"));
  return resolve(cwd, env.TMPDIR || env.TMP || env.TEMP || "/tmp");
}

/** Runs `work` with a private folder, which is removed afterwards. */
export async function withScratchFolder<T>(origin: ToolOrigin, work: (folder: string) => Promise<T>): Promise<T> {
  const folder = await mkdtemp(join(tempFolder(origin), "mcp-facade-"));
  return work(folder).finally(() => rm(folder, { recursive: true, force: true, maxRetries: 5 }));
}

/** The path with its links resolved, if it exists. */
export function realOrSame(path: string): string {
  return existsSync(path) ? realpathSync.native(path) : path;
}

/**
 * `folder` and the folders above it, except the home folder and the disk's root, which a stray `.git` must not turn
 * into a project.
 */
export function projectAncestors(folder: string, { userHome }: ToolOrigin): string[] {
  const home = realOrSame(userHome);
  const found: string[] = [];
  for (let each = folder; each !== home && each !== dirname(each); each = dirname(each)) found.push(each);
  return found;
}

/** `folder` and every folder above it. */
export function ancestorsOf(folder: string): string[] {
  return folder === dirname(folder) ? [folder] : [folder, ...ancestorsOf(dirname(folder))];
}
