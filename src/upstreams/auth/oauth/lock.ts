import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import lockfile from "proper-lockfile";
import { type Account, tokenFile } from "../../../home/tokens.ts";

/** A holder shows signs of life at half this interval. The lock of one that was killed is free after it. */
const STALE_MS = 10_000;
/** Longer in all than a token request may take. */
const RETRIES = { retries: 450, factor: 1.5, minTimeout: 10, maxTimeout: 100 };

/** Runs `work` while no other process changes the server's tokens. */
export function withTokenLock<T>(account: Account, work: () => Promise<T>): Promise<T> {
  const busy = "another process has held the lock on its tokens for too long";
  return locked(account, tokenFile(account), RETRIES, busy, work);
}

/** Runs `work` as the server's only login. It is a lock of its own, so that refreshes don't wait for a person. */
export function withLoginLock<T>(account: Account, work: () => Promise<T>): Promise<T> {
  const busy = "another login to it is under way; finish or stop that one";
  return locked(account, `${tokenFile(account)}.login`, 0, busy, work);
}

async function locked<T>(
  { origin }: Account,
  file: string,
  retries: typeof RETRIES | 0,
  busy: string,
  work: () => Promise<T>,
): Promise<T> {
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  // A lock can be lost while the machine sleeps. The work goes on, since tokens that arrive must still be saved.
  const report = (error: Error): void => origin.warn(`${file}: ${error.message}`);
  const release = await lockfile
    .lock(file, { realpath: false, stale: STALE_MS, retries, onCompromised: report })
    .catch((error: NodeJS.ErrnoException) => {
      throw error.code === "ELOCKED" ? new Error(busy, { cause: error }) : error;
    });
  try {
    return await work();
  } finally {
    await release().catch(report);
  }
}
