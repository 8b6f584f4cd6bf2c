// oh-my-claudecode rewrites project memory without the lock, from a copy that it may have read before our write, and
// cuts its lists to 20. This file notices both, and puts back what was lost.

import { basename, dirname } from "node:path";
import { replaceFile } from "../../disk/replace.ts";
import { fileStamp } from "../../disk/stamp.ts";
import { now, sleep } from "../../time/wait.ts";
import { pathIn } from "../omc/confine.ts";
import { inspectJson, type JsonObject, jsonText, readJson, writeJson } from "../omc/json.ts";
import { withLock } from "../omc/lock.ts";
import { previousOf } from "../omc/previous.ts";
import { missingFrom } from "./merge.ts";

/** Gives the memory with a change made again, or nothing if the change is still there. */
export type Redo = (memory: JsonObject) => JsonObject | undefined;

interface RecentWrite {
  redo: Redo;
  until: number;
  /** The values of `lastScanned` before and after the write. A file with any other value was replaced on purpose. */
  scans: unknown[] | undefined;
}

const LISTS = ["customNotes", "userDirectives"];
const CUT_TO = 20;
const CHECK_MS = 25;
const WATCH_MS = 10_000;
const NEVER_ABORTED: AbortSignal = new AbortController().signal;

const recentWrites = new Map<string, RecentWrite[]>();

/** The memory in a file, with the notes and directives that were cut from it. */
export function loadMemory(file: string): JsonObject | undefined {
  const memory = readJson(file);
  for (const key of LISTS) {
    const list = memory?.[key];
    if (!memory || !Array.isArray(list) || list.length !== CUT_TO) continue;
    const ours = inspectJson(listsOf(file)).value?.[key];
    // oh-my-claudecode cuts a list only when it adds to it, so a list without a new item was shortened by hand.
    if (Array.isArray(ours) && missingFrom(key, ours, list).length > 0) {
      memory[key] = [...missingFrom(key, list, ours), ...list];
    }
  }
  return memory;
}

/** Under the lock, writes what `change` makes of the file. It starts again if the file is replaced meanwhile. */
export function rewrite(file: string, change: () => JsonObject | undefined): JsonObject | undefined {
  for (;;) {
    const version = fileStamp(file);
    const memory = change();
    if (!memory) return undefined;
    if (!writeJson(file, memory, () => fileStamp(file) === version)) continue;
    const lists = Object.fromEntries(LISTS.map((key) => [key, memory[key]]));
    if (LISTS.some((key) => memory[key]) || fileStamp(listsOf(file))) {
      replaceFile(listsOf(file), jsonText(lists), { durable: false });
    }
    return memory;
  }
}

/** Checks for some seconds that a write is still in the file, and repeats it if not. Resolves after the first check. */
export async function guardWrite(file: string, redo: Redo, scans: unknown[] | undefined): Promise<void> {
  const write = { redo, scans, until: now() + WATCH_MS };
  if (!recentWrites.get(file)?.push(write)) {
    recentWrites.set(file, [write]);
    scheduleCheck(file, undefined);
  }
  await sleep(CHECK_MS);
  await restoreLostWrites(file);
}

/** Stops guarding the earlier writes to a file, since a replacement is meant to undo them. */
export function forgetWrites(file: string): void {
  recentWrites.get(file)?.splice(0);
}

/** Repeats the recent writes that the file has lost. */
export async function restoreLostWrites(file: string): Promise<void> {
  if (!recentWrites.get(file)?.length || !withLostWrites(file)) return;
  await withLock(file, NEVER_ABORTED, () => rewrite(file, () => withLostWrites(file)));
}

function withLostWrites(file: string): JsonObject | undefined {
  const found = inspectJson(file).value && loadMemory(file);
  const writes = recentWrites.get(file) ?? [];
  if (!found) return undefined;
  const previous = inspectJson(previousOf(file)).value;
  // The user has undone a replacement.
  if (jsonText(found) === jsonText(previous)) forgetWrites(file);
  let memory = found;
  for (const write of [...writes]) {
    const redone = write.redo(memory);
    if (!redone) continue;
    // If `.previous` has the change, then whoever removed it had seen it, and so removed it on purpose.
    const isDeliberate = write.scans?.includes(found.lastScanned) === false || (previous && !write.redo(previous));
    if (isDeliberate) writes.splice(writes.indexOf(write), 1);
    else memory = redone;
  }
  return jsonText(memory) === jsonText(found) ? undefined : memory;
}

function scheduleCheck(file: string, seen: string | undefined): void {
  const look = async (): Promise<void> => {
    let version: string | undefined;
    try {
      version = fileStamp(file);
      if (version !== seen) await restoreLostWrites(file);
    } catch {
      // Nobody waits for this check. The next call meets the same fault and reports it.
    }
    const writes = recentWrites.get(file) ?? [];
    while (writes[0] && writes[0].until < now()) writes.shift();
    if (writes.length > 0) scheduleCheck(file, version);
    else recentWrites.delete(file);
  };
  setTimeout(look, CHECK_MS).unref();
}

/** The notes and directives as we last wrote them. */
function listsOf(file: string): string {
  return pathIn(dirname(file), `${basename(file)}.lists`);
}
