// The pack is one file with every chunk and program of a build. It stays open, so its contents outlive an upgrade or
// a removal of the package, and its name holds the build's id, so no other build is ever copied over it.
import { existsSync, openSync, readFileSync, readSync } from "node:fs";
import { dirname, join } from "node:path";

/** Set by the build: its id, and the start and length of each file in the pack, as JSON. */
declare const PACK: string;

const { id, files }: { id: string; files: Record<string, [start: number, length: number]> } = JSON.parse(PACK);

export const BUILD_ID: string = id;
export const PACK_NAME: string = `${BUILD_ID}.pack`;
/** Beside a copy of the launcher, this file names the folder where the package was installed. */
export const ROOT_NOTE = "package-root.txt";

export const pack: number = openSync(join(__dirname, PACK_NAME), "r");
const note: string = join(__dirname, ROOT_NOTE);
export const packageRoot: string = existsSync(note) ? readFileSync(note, "utf8") : dirname(__dirname);

export function unpack(name: string): Buffer {
  const place = files[name];
  if (!place) throw new Error(`${name} is no part of this build.`);
  return readAt(pack, ...place);
}

/** The launcher comes last, since it holds the places of the other files. */
export function launcherStart(): number {
  return Math.max(...Object.values(files).map(([start, length]) => start + length));
}

export function readAt(descriptor: number, start: number, length: number): Buffer {
  const bytes = Buffer.allocUnsafe(length);
  if (readSync(descriptor, bytes, 0, length, start) < length) {
    throw new Error(`A file of mcp-facade in ${__dirname} is cut short. Install it again.`);
  }
  return bytes;
}
