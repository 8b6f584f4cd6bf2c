// The protocol is oh-my-claudecode's, so that the two can share a folder: `<file>.lock`, made exclusively, names its holder.

import { linkSync, lstatSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { remove, removeFolder, whenFree } from "../../disk/busy.ts";
import { isAlive } from "../../disk/process.ts";
import { Deadline } from "../../time/deadline.ts";
import { seconds, sleep } from "../../time/wait.ts";
import { codeOf, readText } from "./files.ts";
import { inspectJson } from "./json.ts";

const WAIT_MS = 10_000;
const MAX_PAUSE_MS = 20;
/** A holder in another container looks dead from here, so a lock is kept for far longer than a write takes. */
const GRACE_MS = 1000;

/**
 * Runs `work` while no other writer can touch `file`. Waiting doesn't block the thread.
 * `work` must be synchronous: this process then never holds a lock between two turns of the event loop.
 */
export function withLock<T>(file: string, signal: AbortSignal, work: () => T, owner?: object): Promise<T> {
  return holding(`${file}.lock`, (lock) => acquire(lock, owner), signal, work);
}

/** The same with oh-my-codex's kind of lock, which is a folder with a file that names its holder. */
export function withFolderLock<T>(lock: string, signal: AbortSignal, work: () => T): Promise<T> {
  return holding(lock, acquireFolder, signal, work);
}

async function holding<T>(
  lock: string,
  take: (lock: string) => boolean,
  signal: AbortSignal,
  work: () => T,
): Promise<T> {
  let deadline: Deadline | undefined;
  mkdirSync(dirname(lock), { recursive: true });
  while (!take(lock)) {
    if (isAbandoned(lock)) reclaim(lock);
    deadline ??= new Deadline(WAIT_MS).unref();
    if (deadline.hasExpired) {
      throw new Error(
        `Nothing was written: process ${holderOf(lock) ?? "unknown"} still holds ${lock} after ${seconds(WAIT_MS)}. Try again, or delete the lock if that process isn't writing.`,
      );
    }
    await sleep(Math.random() * MAX_PAUSE_MS);
    signal.throwIfAborted();
  }
  try {
    return work();
  } finally {
    removeFolder(lock);
  }
}

function acquire(lock: string, owner?: object): boolean {
  try {
    const text = JSON.stringify({ pid: process.pid, timestamp: Date.now(), ...owner });
    if (owner) createWithText(lock, text);
    else writeFileSync(lock, text, { flag: "wx" });
    return true;
  } catch (error) {
    if (isTaken(error)) return false;
    throw error;
  }
}

function acquireFolder(lock: string): boolean {
  try {
    mkdirSync(lock);
  } catch (error) {
    if (isTaken(error)) return false;
    throw error;
  }
  try {
    writeFileSync(join(lock, "owner"), `${process.pid}.${Date.now()}`);
  } catch (error) {
    // oh-my-codex would wait minutes for a lock that a full disk has left behind.
    removeFolder(lock);
    throw error;
  }
  return true;
}

function isTaken(error: unknown): boolean {
  // Windows says EPERM of a file that is being deleted.
  return codeOf(error) === "EEXIST" || (process.platform === "win32" && codeOf(error) === "EPERM");
}

/** Makes a lock appear with its text, since oh-my-claudecode fails a write that finds an empty lock on state. */
function createWithText(lock: string, text: string): void {
  const draft = `${lock}.${process.pid}-${Math.random().toString(36).slice(2)}.tmp`;
  try {
    writeFileSync(draft, text, { flag: "wx" });
    linkSync(draft, lock);
  } catch (error) {
    if (codeOf(error) === "EEXIST") throw error;
    // Some file systems have no hard links.
    writeFileSync(lock, text, { flag: "wx" });
  } finally {
    remove(draft);
  }
}

/**
 * Removes an abandoned lock. It takes a second lock for that, or the slower of two waiters would remove the lock that
 * the faster one has just taken.
 */
function reclaim(lock: string): void {
  const guard = `${lock}.reclaim`;
  if (acquire(guard)) {
    if (isAbandoned(lock)) removeFolder(lock);
    remove(guard);
  } else if (isAbandoned(guard)) remove(guard);
}

function isAbandoned(lock: string): boolean {
  const stat = () => whenFree(() => lstatSync(lock, { throwIfNoEntry: false }));
  const before = stat();
  if (!before || Math.abs(Date.now() - before.mtimeMs) < GRACE_MS) return false;
  const pid = holderOf(lock);
  if (pid !== undefined && pid !== process.pid && isAlive(pid)) return false;
  // A slow holder may have released the lock meanwhile, and another may have taken it.
  return stat()?.mtimeMs === before.mtimeMs;
}

function holderOf(lock: string): number | undefined {
  const isFolder = lstatSync(lock, { throwIfNoEntry: false })?.isDirectory();
  const pid = isFolder ? Number.parseInt(readText(join(lock, "owner")) ?? "", 10) : inspectJson(lock).value?.pid;
  return typeof pid === "number" && pid > 0 ? pid : undefined;
}
