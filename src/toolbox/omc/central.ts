import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { basename, dirname, join, parse } from "node:path";
import { commonGitFolder, isWorkTree } from "../../disk/git.ts";
import { fileStamp } from "../../disk/stamp.ts";
import { timeoutSignal } from "../../time/deadline.ts";
import type { ToolContext } from "../../tools/tool.ts";
import { perServer } from "../per-server.ts";
import { inspectJson } from "./json.ts";
import { WORKSPACE_MARKER } from "./workspace.ts";

const GIT_TIMEOUT_MS = 5000;
/** By git folder. Each server has its own, since the answer depends on the user's git and its settings. */
const remotesOf = perServer(() => new Map<string, { stamp: string | undefined; url: string }>());

/** The name of a project's folder in `$OMC_STATE_DIR`. Clones and work trees of one repository share it. */
export async function centralName(root: string, context: ToolContext): Promise<string> {
  const marker = join(root, WORKSPACE_MARKER);
  if (existsSync(marker)) {
    const id = inspectJson(marker).value?.id;
    const name = typeof id === "string" ? safe(id.trim()) : "";
    return name ? named(name, name) : named(basename(root), root);
  }
  if (!isWorkTree(root)) return named(basename(root), root);
  const gitFolder = commonGitFolder(root);
  const primary = basename(gitFolder) === ".git" ? dirname(gitFolder) : root;
  return named(basename(primary), (await remoteUrl(root, gitFolder, context)) || primary);
}

function named(name: string, identity: string): string {
  return `${safe(name)}-${createHash("sha256").update(identity).digest("hex").slice(0, 16)}`;
}

function safe(name: string): string {
  return name.replace(/[^\w-]/g, "_");
}

/** Only git knows the URL after `include` and `insteadOf`. It is asked again when the repository's config changes. */
async function remoteUrl(root: string, gitFolder: string, context: ToolContext): Promise<string> {
  const stamp = fileStamp(join(gitFolder, "config"));
  const known = remotesOf(context).get(gitFolder);
  if (known && known.stamp === stamp) return known.url;
  const url = await new Promise<string>((resolve, reject) => {
    // Windows looks for a program in the working folder first, so that is not the repository.
    const options = {
      cwd: parse(root).root,
      env: context.origin.env,
      signal: timeoutSignal(GIT_TIMEOUT_MS),
      windowsHide: true,
    };
    execFile("git", ["-C", root, "remote", "get-url", "origin"], options, (error, stdout) => {
      // Without git or a remote the URL is empty. Taking a time-out for that would pick the wrong folder.
      if (error?.name === "AbortError") reject(new Error(`git did not name the origin of ${root} in time.`));
      else resolve(stdout.trim());
    });
  });
  remotesOf(context).set(gitFolder, { stamp, url });
  return url;
}
