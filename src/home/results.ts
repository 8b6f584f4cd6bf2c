import { randomBytes } from "node:crypto";
import { readdir, readFile, rm, stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import { LRUCache } from "lru-cache";
import type { Origin } from "../config/origin.ts";
import { replaceFile } from "../disk/replace.ts";
import { messageOf } from "../text/message.ts";
import { Json } from "../wire/json.ts";
import { folderOf } from "./files.ts";

export const KEPT_HOURS = 24;
const KEPT_MS = KEPT_HOURS * 60 * 60 * 1000;
const MAX_DISK_BYTES = 512 * 1024 * 1024;
const MAX_FILES = 1000;
const HANDLE = /^res_[0-9a-f]{12}$/;

/** Results that the disk would not take, by their file. */
const unsaved = new LRUCache<string, Json>({ maxSize: MAX_DISK_BYTES, max: MAX_FILES, ttl: KEPT_MS });

/** Keeps a result for every gateway of this user, and returns its handle. */
export async function storeResult(origin: Origin, result: Json): Promise<string> {
  const handle = `res_${randomBytes(6).toString("hex")}`;
  const file = fileOf(origin, handle);
  try {
    replaceFile(file, result.text, { mode: 0o600, durable: false });
    await prune(file);
  } catch (error) {
    if (unsaved.size === 0) origin.warn(`results cannot be saved, and are kept in memory: ${messageOf(error)}`);
    unsaved.set(file, result, { size: result.size });
  }
  return handle;
}

/** Undefined once it has expired, as for a handle that never was. */
export async function loadResult(origin: Origin, handle: string): Promise<Json | undefined> {
  if (!HANDLE.test(handle)) return undefined;
  const file = fileOf(origin, handle);
  const stats = await statOf(file);
  if (!stats) return unsaved.get(file);
  return Date.now() - stats.mtimeMs > KEPT_MS ? undefined : Json.parse(await readFile(file));
}

/** Removes what is too old, and then the oldest until the rest fits. */
async function prune(newest: string): Promise<void> {
  const folder = dirname(newest);
  const paths = (await readdir(folder)).map((name) => join(folder, name));
  const files = await Promise.all(paths.map(async (file) => ({ file, size: 0, mtimeMs: 0, ...(await statOf(file)) })));
  let bytes = 0;
  for (const [index, { file, size, mtimeMs }] of files.sort((a, b) => b.mtimeMs - a.mtimeMs).entries()) {
    bytes += size;
    const surplus = bytes > MAX_DISK_BYTES || index >= MAX_FILES || Date.now() - mtimeMs > KEPT_MS;
    if (surplus && file !== newest) await rm(file, { force: true, recursive: true });
  }
}

/** Another gateway may prune at any moment. */
function statOf(file: string): Promise<{ size: number; mtimeMs: number } | undefined> {
  return stat(file).catch(() => undefined);
}

function fileOf(origin: Origin, handle: string): string {
  return join(folderOf(origin, "results"), `${handle}.json`);
}
