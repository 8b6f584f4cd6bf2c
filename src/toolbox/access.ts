import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { homeOf } from "../config/origin.ts";
import type { ToolContext, ToolOrigin } from "../tools/tool.ts";
import { isWithin } from "./omc/confine.ts";

/** What the gateway's home holds that may be a link to somewhere else. */
const PRIVATE_NAMES = ["", "secrets.json", "tokens"];

/**
 * Throws unless a tool may read `path`, which a call has named. The gateway's home is never read, and a call that
 * the user was not asked about stays within the project, the host's roots and the folders in `also`.
 */
export async function checkReadable(path: string, context: ToolContext, also: string[] = []): Promise<void> {
  const real = realPath(path);
  if (privateTest(context.origin)(real)) {
    throw new Error(`${path} is in the gateway's home, which holds its secrets and tokens, so it is not read.`);
  }
  const bounds = await context.bounds?.();
  if (!bounds) return;
  const userHome = realPath(context.origin.userHome);
  // Some hosts start servers in the home folder or at the top of the disk, which doesn't make either a project.
  const projects = [await context.project(), ...also]
    .map(realPath)
    .filter((each) => each !== userHome && each !== dirname(each));
  if ([...projects, ...bounds.map(realPath)].some((folder) => isWithin(folder, real))) return;
  throw needsApproval(`${path} is outside the project`);
}

/** Tells whether a path without links is, or lies in, what the gateway keeps to itself. */
export function privateTest(origin: ToolOrigin): (realPath: string) => boolean {
  const places = PRIVATE_NAMES.map((name) => realPath(join(homeOf(origin), name)));
  // A user of `serve` works in a folder of their own, which lies in the gateway's home.
  const own = origin.cwd === join(origin.userHome, "neutral") ? realPath(origin.cwd) : undefined;
  return (path) => places.some((place) => isWithin(place, path)) && !(own && isWithin(own, path));
}

export function needsApproval(why: string): Error {
  return new Error(`${why}, so it is not read unasked. Run this tool through call, which the user approves.`);
}

/** With links resolved as far as the path exists, so that a refusal doesn't tell what does. */
export function realPath(path: string): string {
  if (existsSync(path)) return realpathSync.native(path);
  return path === dirname(path) ? path : join(realPath(dirname(path)), basename(path));
}
