import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { homeOf } from "../config/origin.ts";
import type { Bounds, ToolContext, ToolOrigin } from "../tools/tool.ts";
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
  const { bounds } = context;
  if (!bounds) return;
  const userHome = realPath(context.origin.userHome);
  // Some hosts start servers in the home folder or above it, which doesn't make that a project.
  const projects = [await context.project(), ...also]
    .map(realPath)
    .filter((each) => !isWithin(each, userHome) && each !== dirname(each));
  if ([...projects, ...(await bounds.folders()).map(realPath)].some((folder) => isWithin(folder, real))) return;
  throw needsApproval(`${path} is outside the project`, bounds);
}

/** Tells whether a path without links is, or lies in, what the gateway keeps to itself. */
export function privateTest(origin: ToolOrigin): (realPath: string) => boolean {
  const places = privatePlaces(origin);
  // A user of `serve` works in a folder of their own, which lies in the gateway's home.
  const own = origin.cwd === join(origin.userHome, "neutral") ? realPath(origin.cwd) : undefined;
  return (path) => places.some((place) => isWithin(place, path)) && !(own && isWithin(own, path));
}

/** Whether a folder without links lies in what the gateway keeps to itself, or holds any of it. */
export function overlapsHome(folder: string, origin: ToolOrigin): boolean {
  return privateTest(origin)(folder) || privatePlaces(origin).some((place) => isWithin(folder, place));
}

function privatePlaces(origin: ToolOrigin): string[] {
  return PRIVATE_NAMES.map((name) => realPath(join(homeOf(origin), name)));
}

export function needsApproval(why: string, { advice }: Bounds): Error {
  return new Error(`${why}, so it is not read unasked. ${advice}`);
}

/** With links resolved as far as the path exists, so that a refusal doesn't tell what does. */
export function realPath(path: string): string {
  if (existsSync(path)) return realpathSync.native(path);
  return path === dirname(path) ? path : join(realPath(dirname(path)), basename(path));
}
