import {
  appendFileSync,
  closeSync,
  existsSync,
  fchmodSync,
  fchownSync,
  fsyncSync,
  mkdirSync,
  openSync,
  realpathSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { remove, rename } from "./busy.ts";

export interface ReplaceOptions {
  /** For a file that is ours: these permissions, whatever it had. Otherwise it keeps its own, and its owner. */
  mode?: number;
  /** False for what can be made again, which is not worth waiting for the disk. */
  durable?: boolean;
  /** Asked at the last moment. If it says no, the file is left as it is. */
  isWanted?: (() => boolean) | undefined;
}

const OWNER_ONLY = 0o600;

/**
 * Replaces a file in one step, so that a reader, a crash or a full disk finds the old one or the new. A link stays
 * one. A new file, and any folder made for it, is its owner's alone.
 * (write-file-atomic takes a short write on a full disk for a whole one.)
 */
export function replaceFile(
  path: string,
  data: string | Uint8Array,
  { mode, durable = true, isWanted }: ReplaceOptions = {},
): void {
  const file = existsSync(path) ? realpathSync(path) : path;
  const before = mode === undefined ? statSync(file, { throwIfNoEntry: false }) : undefined;
  const firstMade = mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  const draft = join(dirname(file), `.${process.pid}-${Math.random().toString(36).slice(2)}.tmp`);
  const descriptor = openSync(draft, "wx", mode ?? OWNER_ONLY);
  try {
    try {
      writeFileSync(descriptor, data);
      // Only root may give a file away, and only root would otherwise take one from its owner unasked.
      if (before && process.getuid?.() === 0) fchownSync(descriptor, before.uid, before.gid);
      if (before) fchmodSync(descriptor, before.mode);
      if (durable) fsyncSync(descriptor);
    } finally {
      closeSync(descriptor);
    }
    if (isWanted?.() === false) remove(draft);
    else rename(draft, file);
  } catch (error) {
    remove(draft);
    throw error;
  }
  if (!durable) return;
  // Until its folder is synced, a power cut can bring the old file back, or take a new folder away.
  syncFolder(dirname(file));
  if (!firstMade) return;
  for (let made = dirname(file); made.startsWith(firstMade); made = dirname(made)) syncFolder(dirname(made));
}

/** Waits until the names in a folder are on the disk. */
export function syncFolder(folder: string): void {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(folder, "r");
    fsyncSync(descriptor);
  } catch {
    // Windows and some network disks cannot sync a folder, and the change has been made in any case.
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

/**
 * Writes JSON over a file's own bytes and fills the rest with spaces, which needs neither free space nor a rename.
 * It is not done in one step, so it is only for what would be lost after `replaceFile` has failed.
 */
export function overwriteFile(file: string, json: string): void {
  const data = Buffer.from(json);
  const size = statSync(file, { throwIfNoEntry: false })?.size;
  try {
    // The file grows first, so that a lack of space leaves its content whole.
    appendFileSync(file, " ".repeat(Math.max(0, data.length - (size ?? 0))), { mode: OWNER_ONLY });
    const padded = Buffer.alloc(Math.max(data.length, size ?? 0), " ");
    data.copy(padded);
    writeFileSync(file, padded, { flag: "r+", flush: true });
    if (size === undefined) syncFolder(dirname(file));
  } catch (error) {
    if (size === undefined) remove(file);
    throw error;
  }
}
