import { mkdirSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { pause, removeFolder, whenFree } from "./busy.ts";

/** An older lock was left by a process that has been killed or paused. */
const STALE_MS = 2000;
const RETRY_MS = 5;

/**
 * Runs `work`, which takes milliseconds, while no other process holds the lock at `path`.
 * (proper-lockfile cannot wait for a lock synchronously, and is too heavy for start-up.)
 */
export function withBriefLock(path: string, work: () => void): void {
  const isLocked = acquire(path);
  try {
    work();
  } finally {
    if (isLocked) removeFolder(path);
  }
}

/** False where no lock can be made. Whatever is written there will fail too, and name the cause. */
function acquire(path: string): boolean {
  for (let waited = 0; waited < 2 * STALE_MS; waited += RETRY_MS) {
    try {
      mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
      whenFree(() => mkdirSync(path));
      return true;
    } catch (error) {
      const { code, path: failed } = error as NodeJS.ErrnoException;
      if (code !== "EEXIST" || failed !== path) return false;
    }
    const madeAt = whenFree(() => statSync(path, { throwIfNoEntry: false }))?.mtimeMs ?? Date.now();
    if (Math.abs(Date.now() - madeAt) > STALE_MS) removeFolder(path);
    else pause(RETRY_MS);
  }
  return false;
}
