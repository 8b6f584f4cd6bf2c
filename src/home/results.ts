import { randomBytes } from "node:crypto";
import { mkdir, open, rm, stat, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { LRUCache } from "lru-cache";
import type { Origin } from "../config/origin.ts";
import { messageOf } from "../text/message.ts";
import { Json } from "../wire/json.ts";
import { reportedToGc, sharedBuffer } from "../wire/shared.ts";
import { folderOf } from "./files.ts";
import { KEPT_MS, keepResultsSwept, MAX_DISK_BYTES, MAX_FILES } from "./results-sweep.ts";

const HANDLE = /^res_[0-9a-f]{12}$/;

/** Results that the disk would not take, by their file. */
const unsaved = new LRUCache<string, Json>({ maxSize: MAX_DISK_BYTES, max: MAX_FILES, ttl: KEPT_MS });

/** Keeps a result for every gateway of this user, and returns its handle. */
export async function storeResult(origin: Origin, result: Json): Promise<string> {
  const handle = `res_${randomBytes(6).toString("hex")}`;
  const file = fileOf(origin, handle);
  try {
    await mkdir(dirname(file), { recursive: true, mode: 0o700 });
    // Nobody knows the handle until the file is whole, so it needs no draft.
    await writeFile(file, result.parts(), { mode: 0o600 });
  } catch (error) {
    await rm(file, { force: true }).catch(() => {});
    if (unsaved.size === 0) origin.warn(`results cannot be saved, and are kept in memory: ${messageOf(error)}`);
    unsaved.set(file, result, { size: result.size });
  }
  keepResultsSwept(origin).soon();
  return handle;
}

/** Undefined once it has expired, as for a handle that never was. Its syntax is left for the reader to check. */
export async function loadResult(origin: Origin, handle: string): Promise<Json | undefined> {
  if (!HANDLE.test(handle)) return undefined;
  const file = fileOf(origin, handle);
  const stats = await stat(file).catch(() => undefined);
  if (!stats || unsaved.has(file)) return unsaved.get(file);
  return Date.now() - stats.mtimeMs > KEPT_MS ? undefined : Json.checked(await readShared(file, stats.size));
}

async function readShared(file: string, size: number): Promise<Buffer> {
  const bytes = reportedToGc(sharedBuffer(size));
  const opened = await open(file);
  try {
    let at = 0;
    for (let read = -1; read !== 0 && at < size; at += read) read = (await opened.read(bytes, at, size - at)).bytesRead;
    return bytes.subarray(0, at);
  } finally {
    await opened.close();
  }
}

function fileOf(origin: Origin, handle: string): string {
  return join(folderOf(origin, "results"), `${handle}.json`);
}
