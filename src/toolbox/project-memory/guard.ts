// oh-my-claudecode rewrites project memory without the lock, from a copy that it may have read before our write. So
// each write leaves an id in the file. Whoever removes the text but keeps the id has seen the write, and meant to.

import { readdirSync, type Stats, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { fileStamp, stampOf } from "../../disk/stamp.ts";
import { now, sleep } from "../../time/wait.ts";
import { mayBeInexact, parseMarked } from "../../tools/numbers.ts";
import { readText } from "../omc/files.ts";
import { inspect, type JsonObject, jsonText } from "../omc/json.ts";
import { withLock } from "../omc/lock.ts";
import { previousOf } from "../omc/previous.ts";
import { loadMemory, rewrite } from "./file.ts";

/** Gives the memory with a change made again, or nothing if the change is still there. */
export type Redo = (memory: JsonObject) => JsonObject | undefined;

interface RecentWrite {
  id: string;
  redo: Redo;
  until: number;
  /** The values of `lastScanned` before and after the write. A file with any other value was replaced on purpose. */
  scans: unknown[] | undefined;
  /** Whether oh-my-claudecode may be scanning the project, after which it saves a new `lastScanned`. */
  mayBeScanning: boolean;
  /** The file as last seen with this write, and its `.previous`. oh-my-claudecode never saves into either. */
  identities: (string | undefined)[];
}

export const WRITES = "_writes";
const CHECK_MS = 25;
const WATCH_MS = 10_000;
const ID_KEPT_MS = 60_000;
const DRAFT_WAIT_MS = 2000;
const RESCAN_MS: number = 24 * 3_600_000;
const NEVER_ABORTED: AbortSignal = new AbortController().signal;

const recentWrites = new Map<string, RecentWrite[]>();

/** The memory with the id of a new write, after the recent ids of the memory that it follows. */
export function withNewId(memory: JsonObject, before: JsonObject | undefined): JsonObject {
  const id = `${Date.now().toString(36)}-${Math.random().toString(36).slice(2, 8)}`;
  return { ...memory, [WRITES]: [...idsIn(before).filter(isRecent), id] };
}

/** Checks for some seconds that a write is still in the file, and repeats it if not. Resolves after the first check. */
export async function guardWrite(
  file: string,
  before: JsonObject | undefined,
  written: JsonObject,
  redo: Redo,
): Promise<void> {
  const scans = before && [before.lastScanned, written.lastScanned];
  const write = {
    id: idsIn(written).at(-1) ?? "",
    redo,
    until: now() + WATCH_MS,
    scans,
    mayBeScanning: Date.now() - Number(before?.lastScanned) > RESCAN_MS,
    identities: [undefined, identityOf(statSync(previousOf(file), { throwIfNoEntry: false }))],
  };
  if (!recentWrites.get(file)?.push(write)) {
    recentWrites.set(file, [write]);
    scheduleCheck(file, undefined);
  }
  // This process may end once it has answered, so it waits for any save that has already begun.
  await sleep(CHECK_MS);
  const drafts = draftsOf(file);
  const deadline = now() + DRAFT_WAIT_MS;
  while (drafts.length > 0 && now() < deadline && draftsOf(file).some((name) => drafts.includes(name))) {
    await sleep(CHECK_MS);
  }
  await restoreLostWrites(file);
}

/** Repeats the recent writes that the file has lost. */
export async function restoreLostWrites(file: string): Promise<void> {
  if (!recentWrites.get(file)?.length || !withLostWrites(file)) return;
  await withLock(file, NEVER_ABORTED, () => rewrite(file, () => withLostWrites(file)));
}

function withLostWrites(file: string): JsonObject | undefined {
  const writes = recentWrites.get(file) ?? [];
  const stats = statSync(file, { throwIfNoEntry: false });
  // oh-my-claudecode never leaves the file missing, even for a moment.
  if (!stats) return void writes.splice(0);
  const text = inspect(() => readText(file)).value;
  const found = inspect(() => loadMemory(file)).value;
  if (fileStamp(file) !== stampOf(stats)) return withLostWrites(file);
  if (!found || !text) return undefined;
  const identity = identityOf(stats);
  let memory = found;
  for (const write of [...writes]) {
    if (idsIn(memory).includes(write.id)) {
      write.identities[0] = identity;
      // A scan drops the ids, and must not bring back what was removed before it.
      write.mayBeScanning &&= !write.redo(memory);
      continue;
    }
    const isScan = write.mayBeScanning && "directoryMap" in found;
    const isStaleCopy =
      isRecent(write.id) &&
      (isScan || write.scans?.includes(found.lastScanned) !== false) &&
      !(identity && write.identities.includes(identity)) &&
      isSavedByProgram(file, text, stats);
    if (!isStaleCopy) writes.splice(writes.indexOf(write), 1);
    else {
      const redone = write.redo(memory) ?? memory;
      memory = { ...redone, [WRITES]: [...new Set([...idsIn(redone), write.id])] };
    }
  }
  return memory === found ? undefined : memory;
}

/**
 * Whether the file has the exact layout and mode that oh-my-claudecode gives it. One from an editor or from Git has
 * not, and a copy of `.previous` is the user's undo.
 */
function isSavedByProgram(file: string, text: string, { mode }: Stats): boolean {
  if (process.platform !== "win32" && (mode & 0o777) !== 0o600) return false;
  const value = mayBeInexact(text) ? parseMarked(text) : JSON.parse(text);
  return text === jsonText(value, 2) && text !== inspect(() => readText(previousOf(file))).value;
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

/** The files that oh-my-claudecode is about to rename over this one, without any that a crash left behind. */
function draftsOf(file: string): string[] {
  const folder = dirname(file);
  const isLive = (name: string): boolean =>
    Date.now() - (statSync(join(folder, name), { throwIfNoEntry: false })?.mtimeMs ?? 0) < WATCH_MS;
  return readdirSync(folder).filter((name) => name.startsWith(`.${basename(file)}.tmp.`) && isLive(name));
}

function idsIn(memory: JsonObject | undefined): string[] {
  const ids = memory?.[WRITES];
  return Array.isArray(ids) ? ids.filter((id) => typeof id === "string") : [];
}

function isRecent(id: string): boolean {
  return Date.now() - Number.parseInt(id, 36) < ID_KEPT_MS;
}

/** An inode's number is soon used again, so it tells nothing without the time of birth. */
function identityOf(stats: Stats | undefined): string | undefined {
  return stats?.birthtimeMs ? `${stats.ino} ${stats.birthtimeMs}` : undefined;
}
