import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { commonGitFolder, isWorkTree } from "../../disk/git.ts";
import { inspectJson } from "./json.ts";
import { WORKSPACE_MARKER } from "./workspace.ts";

const GIT_TIMEOUT_MS = 5000;
const origins = new Map<string, { changed: number | undefined; url: string }>();

/** The name of a project's folder in `$OMC_STATE_DIR`. Clones and work trees of one repository share it. */
export async function centralName(root: string): Promise<string> {
  const marker = join(root, WORKSPACE_MARKER);
  if (existsSync(marker)) {
    const id = inspectJson(marker).value?.id;
    const name = typeof id === "string" ? safe(id.trim()) : "";
    return name ? named(name, name) : named(basename(root), root);
  }
  if (!isWorkTree(root)) return named(basename(root), root);
  const gitFolder = commonGitFolder(root);
  const primary = basename(gitFolder) === ".git" ? dirname(gitFolder) : root;
  return named(basename(primary), (await originOf(root, gitFolder)) || primary);
}

function named(name: string, identity: string): string {
  return `${safe(name)}-${createHash("sha256").update(identity).digest("hex").slice(0, 16)}`;
}

function safe(name: string): string {
  return name.replace(/[^\w-]/g, "_");
}

/** Only git knows the URL after `include` and `insteadOf`. It is asked again when the repository's config changes. */
async function originOf(root: string, gitFolder: string): Promise<string> {
  const changed = statSync(join(gitFolder, "config"), { throwIfNoEntry: false })?.mtimeMs;
  const known = origins.get(gitFolder);
  if (known && known.changed === changed) return known.url;
  const url = await new Promise<string>((resolve, reject) => {
    const options = { cwd: root, timeout: GIT_TIMEOUT_MS, windowsHide: true };
    execFile("git", ["remote", "get-url", "origin"], options, (error, stdout) => {
      // No origin and no git are answers. A time-out is none, and would pick the wrong folder.
      if (error?.killed) reject(new Error(`git did not name the origin of ${root} in time.`));
      else resolve(stdout.trim());
    });
  });
  origins.set(gitFolder, { changed, url });
  return url;
}
