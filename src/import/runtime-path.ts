// The Node and the PATH to write into a host's entry. They must still be valid when this shell is gone.

import { realpathSync } from "node:fs";
import { delimiter, dirname, isAbsolute, sep } from "node:path";
import which from "which";
import type { Origin } from "../config/origin.ts";
import { isSameFile } from "./sources.ts";

/** Folders that package runners such as npx, and fnm, put on the PATH of one command or shell. */
const TEMPORARY_FOLDER = /[\\/](_npx|dlx|bunx-[^\\/]*)[\\/]|node-gyp-bin|fnm_multishells/;

/**
 * The path of the running Node or Bun. A link on the PATH, such as Homebrew's, is preferred, since an upgrade keeps the
 * link and removes its target.
 */
export function runtimePath(origin: Origin): string {
  const { execPath } = process;
  const search = { path: origin.env.PATH ?? "", pathExt: ".exe", all: true, nothrow: true } as const;
  const found = which.sync(process.versions.bun ? "bun" : "node", search) ?? [];
  const link = found.find((path) => isPermanent(dirname(path), origin) && isSameFile(path, execPath));
  // On Windows, `execPath` still has the link that the program was started through.
  return link ?? (TEMPORARY_FOLDER.test(execPath) ? realpathSync.native(execPath) : execPath);
}

/** This shell's PATH, without the folders that a package runner or version manager has added for this command. */
export function searchPath(origin: Origin): string {
  const folders = (origin.env.PATH ?? "")
    .split(delimiter)
    .map((folder) => (/fnm_multishells/.test(folder) ? dirname(process.execPath) : folder));
  const permanent = folders.filter((folder) => isPermanent(folder, origin));
  return [...new Set([...permanent, dirname(process.execPath)])].join(delimiter);
}

function isPermanent(folder: string, { cwd, env, userHome }: Origin): boolean {
  // npm adds the `node_modules/.bin` of the working folder and of each one above it. Yarn's global one is elsewhere.
  const project = /^(.*[\\/])node_modules[\\/]\.bin[\\/]?$/.exec(folder)?.[1];
  const isOfProject = project && (cwd + sep).startsWith(project) && (env.npm_execpath || project !== userHome + sep);
  return isAbsolute(folder) && !TEMPORARY_FOLDER.test(folder) && !isOfProject;
}
