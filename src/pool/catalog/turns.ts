import { join } from "node:path";
import lockfile from "proper-lockfile";
import { LOCK_OPTIONS } from "../../disk/lock-options.ts";
import { runFolder } from "../../ipc/addresses.ts";
import { fingerprint } from "../../text/fingerprint.ts";
import { now, sleep } from "../../time/wait.ts";
import type { Launch } from "../../upstreams/launch.ts";

/** The shortest that the library allows. A window that is paused or killed holds the others up for this long. */
const STALE_MS = 2000;
const MAX_WAIT_MS = 8000;
const POLL_MS = 25;

/**
 * Windows that open together on a cold cache would each start every server. This waits while another process fetches
 * the launch's catalog, until `isDone`. Otherwise it is our turn, and it returns the function that ends that.
 */
export async function takeTurn({ origin, catalog }: Launch, isDone: () => boolean): Promise<() => void> {
  const name = fingerprint(JSON.stringify([catalog.key, catalog.offered]));
  const giveUpAt = now() + MAX_WAIT_MS;
  const options = { ...LOCK_OPTIONS, stale: STALE_MS, onCompromised: (): void => {} };
  while (!isDone() && now() < giveUpAt) {
    try {
      const release = await lockfile.lock(join(runFolder(origin), `fetch-${name}`), options);
      return () => void release().catch(() => {});
    } catch (error) {
      // Without a lock, the worst that happens is a second start.
      if ((error as NodeJS.ErrnoException).code !== "ELOCKED") break;
    }
    await sleep(POLL_MS);
  }
  return () => {};
}
