import { existsSync, lstatSync, realpathSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { absolutePath, expandHome } from "../../config/origin.ts";
import { gitRoot } from "../../disk/git.ts";
import type { ToolContext, ToolOrigin } from "../../tools/tool.ts";
import { checkReadable, needsApproval, overlapsHome } from "../access.ts";
import { realOrSame } from "../folders.ts";
import { isWithin, pathIn } from "./confine.ts";
import { workspaceRoot } from "./workspace.ts";

/** Where one call's files live, with that call's origin and signal. */
export interface Project extends Pick<ToolContext, "origin" | "signal" | "bounds"> {
  /** The folder that was asked for, with links resolved. */
  directory: string;
  /** The workspace, else the outermost git work tree, else the folder that stands for the project. */
  root: string;
  /** The `.omc` folder, which may not exist yet. */
  omc: string;
  /** Outside git: the one folder in which oh-my-claudecode keeps the files of all such projects. */
  common?: string;
}

/** Finds where a call's files live. A `given` folder in another project means that project. */
export async function findProject(context: ToolContext, given?: string): Promise<Project> {
  const { origin, signal, bounds } = context;
  const hostFolder = await context.project();
  const home = realOrSame(origin.userHome);
  const isNoProject = (folder: string): boolean => folder === home || folder === dirname(folder);
  const host = realOrSame(hostFolder);
  const named = resolve(hostFolder, expandHome(given ?? "", origin.userHome));
  // The host may have been started in a subfolder of its project.
  if (given) await checkReadable(named, context, [workspaceRoot(host, origin) ?? gitRoot(host, isNoProject) ?? host]);
  const directory = realFolder(named);
  if (isNoProject(directory) && !(given && directory === home)) {
    throw new Error(`${directory} is not a project. Pass the project's absolute path as workingDirectory.`);
  }

  const workspace = workspaceRoot(directory, origin);
  const repository = workspace ? undefined : gitRoot(directory, isNoProject);
  const anchor = workspace ?? repository;
  // Outside git, a subfolder of the host's project belongs to that project.
  const root =
    anchor ?? (!isNoProject(host) && !isNoProject(directory) && isWithin(host, directory) ? host : directory);
  const central = origin.env.OMC_STATE_DIR && absolutePath(origin.env.OMC_STATE_DIR, origin);
  const common = central ? join(central, "non-git") : join(home, ".omc");
  if (root === home) return { origin, signal, bounds, directory, root, omc: common };

  const omc = central
    ? join(central, await (await import("./central.ts")).centralName(root, context))
    : localFolder(root, origin);
  return { origin, signal, bounds, directory, root, omc, common: anchor ? undefined : common };
}

/** The file to read: the project's own, or, while it has none, the one in the common folder. */
export function fileToRead({ omc, common, bounds }: Project, ...names: string[]): string {
  const own = pathIn(omc, ...names);
  if (!common || existsSync(own) || !existsSync(join(common, ...names))) return own;
  if (bounds)
    throw needsApproval(`The project has no such file, and ${join(common, ...names)} may be another's`, bounds);
  return pathIn(common, ...names);
}

/** A line for a result, when the common folder has a file of this name too or instead. Otherwise empty. */
export function commonNote({ common }: Project, ...names: string[]): string {
  if (!common || !existsSync(join(common, ...names))) return "";
  return `\n\nNote: ${join(common, ...names)} is common to all folders outside git, so it may concern other projects. Use workingDirectory "~" to read or change it.`;
}

/** Claude Code's own folder. */
export function claudeConfigFolder(origin: ToolOrigin): string {
  return absolutePath(origin.env.CLAUDE_CONFIG_DIR || "~/.claude", origin);
}

/** The project's `.omc`. It is checked, since in a cloned repository it may be a link to anywhere. */
function localFolder(root: string, origin: ToolOrigin): string {
  const folder = join(root, ".omc");
  if (!lstatSync(folder, { throwIfNoEntry: false })?.isSymbolicLink()) return folder;
  const target = pathIn(root, ".omc");
  if (overlapsHome(target, origin))
    throw new Error(`${folder} is a symbolic link that reaches the gateway's home, so it is not followed.`);
  return target;
}

function realFolder(path: string): string {
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) {
    throw new Error(`${path} is not a folder. Pass an existing one as workingDirectory.`);
  }
  return realpathSync.native(path);
}
