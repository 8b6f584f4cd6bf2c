import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import lockfile from "proper-lockfile";
import { LOCK_OPTIONS } from "../../../disk/lock-options.ts";
import { type Account, tokenFile } from "../../../home/tokens.ts";

/** A holder shows signs of life at half this interval. The lock of one that was killed is free after it. */
const STALE_MS = 10_000;
const RETRY_MS = 100;

/** "busy" if another process has it, and "unavailable" if it cannot be made, as on a full disk. */
type LockState = "held" | "busy" | "unavailable";
type Work<T> = (lock: LockState) => Promise<T>;

/**
 * Runs `work` while no other process changes the server's tokens. If the lock is not had within about `waitMs`,
 * `work` runs all the same and is told why. A login or logout can go on, since a refresh checks before it writes.
 */
export function withTokenLock<T>(account: Account, work: Work<T>, waitMs = 2000): Promise<T> {
  return locked(tokenFile(account), waitMs, work);
}

/** Runs `work` as the server's only login. It is a lock of its own, so that refreshes don't wait for a person. */
export function withLoginLock<T>(account: Account, work: () => Promise<T>): Promise<T> {
  return locked(`${tokenFile(account)}.login`, 0, (lock) => {
    if (lock === "busy") throw new Error("another login to it is under way; finish or stop that one");
    return work();
  });
}

async function locked<T>(file: string, waitMs: number, work: Work<T>): Promise<T> {
  // A lock can be lost during a pause. That does no harm, since the claim in the token file still holds.
  const ignore = (): void => {};
  const retries = { retries: waitMs / RETRY_MS, factor: 1.5, minTimeout: 10, maxTimeout: RETRY_MS };
  const options = { ...LOCK_OPTIONS, stale: STALE_MS, onCompromised: ignore };
  let release: () => Promise<void>;
  try {
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    // The library would retry any failure, and only a busy lock is worth the wait.
    release = await lockfile
      .lock(file, options)
      .catch((error) => (isBusy(error) ? lockfile.lock(file, { ...options, retries }) : Promise.reject(error)));
  } catch (error) {
    return work(isBusy(error) ? "busy" : "unavailable");
  }
  try {
    return await work("held");
  } finally {
    await release().catch(ignore);
  }
}

function isBusy(error: unknown): boolean {
  return (error as NodeJS.ErrnoException).code === "ELOCKED";
}
