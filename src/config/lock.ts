import { mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import lockfile from "proper-lockfile";
import { LOCK_OPTIONS } from "../disk/lock-options.ts";
import { ConfigError } from "./error.ts";
import type { Origin } from "./origin.ts";

/** Long enough to outwait the lock of a command that was killed, which is stale after 10 seconds. */
const RETRIES = { retries: 150, minTimeout: 20, maxTimeout: 200, randomize: true };

/** Runs `work` while no other command edits a config or the secrets. It has to read them itself, and must ask nobody. */
export async function withEditLock<Result>({ home }: Origin, work: () => Result | Promise<Result>): Promise<Result> {
  // Every version's `import` locks this path, so an older one that is still installed is kept out too.
  const locked = join(home, "import", "backups");
  mkdirSync(dirname(locked), { recursive: true, mode: 0o700 });
  const release = await lockfile.lock(locked, { ...LOCK_OPTIONS, retries: RETRIES }).catch((error) => {
    if (error.code !== "ELOCKED") throw error;
    throw new ConfigError("another mcp-facade command is still changing the config; try again once it has ended");
  });
  try {
    return await work();
  } finally {
    await release();
  }
}
