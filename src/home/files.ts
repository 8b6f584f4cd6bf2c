import { join, sep } from "node:path";
import { type Origin, ownFolder } from "../config/origin.ts";
import { CONFIG_NAME } from "../config/paths.ts";
import { fingerprint, shortFingerprint } from "../text/fingerprint.ts";

/** A folder of the home. Where one process serves several people, each has their own. */
export function folderOf(origin: Origin, folder: string): string {
  // The parts need no normalising, and a search asks for a thousand of these paths before it can answer.
  return ownFolder(origin) + sep + folder;
}

/** A server's file in such a folder. A name that isn't safe as a file name is made so. */
export function serverFile(origin: Origin, folder: string, server: string, extension: string): string {
  const safe = server.replace(/^\.|[^\w.-]/g, "_").slice(0, 100);
  const name = safe === server ? safe : `${safe}-${shortFingerprint(server)}`;
  return `${folderOf(origin, folder)}${sep}${name}.${extension}`;
}

/** Tells an entry from those of its name in other configs. Unlike a launch's keys, it survives edits. */
export function entryId({ file, name }: { file?: string | undefined; name: string }, { home }: Origin): string {
  return fingerprint(`${file ?? join(home, CONFIG_NAME)}\0${name}`);
}
