import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { lock } from "proper-lockfile";
import { removeFolder } from "../../disk/busy.ts";
import { LOCK_OPTIONS } from "../../disk/lock-options.ts";
import { replaceFile } from "../../disk/replace.ts";
import { sleep } from "../../time/wait.ts";
import type { Cancellation } from "../../wire/cancellation.ts";
import { findInstalled, type Installed, installedIn, keyOf } from "./installed.ts";
import { npmInstall } from "./npm.ts";
import type { Package } from "./package.ts";
import { newFolder, pinsFolder, RECORD, USERS } from "./store.ts";

const POLL_MS = 100;
/** After this long without a sign of life, an installer is taken to be killed or paused. */
const STALE_MS = 5000;

/** Installs a version, unless it is there or another process gets it first. It is installed whole or not at all. */
export async function install(
  from: Package,
  version: string,
  cancellation: Cancellation,
  fetched?: () => void,
): Promise<Installed> {
  mkdirSync(pinsFolder(from.origin), { recursive: true, mode: 0o700 });
  // The lock only saves work. Two installs at once do no harm, since each has a folder of its own.
  const turn = join(pinsFolder(from.origin), keyOf(from, version));
  for (;;) {
    const release = await lock(turn, { ...LOCK_OPTIONS, stale: STALE_MS, onCompromised() {} }).catch((error) => {
      if (error.code !== "ELOCKED") throw error;
    });
    try {
      const installed = findInstalled(from, version);
      if (installed) return installed;
      if (cancellation.reason) throw cancellation.reason;
      if (release) return await installAnew(from, version, cancellation, fetched);
    } finally {
      await release?.().catch(() => {});
    }
    await sleep(POLL_MS);
  }
}

async function installAnew(
  from: Package,
  version: string,
  cancellation: Cancellation,
  fetched: (() => void) | undefined,
): Promise<Installed> {
  const folder = newFolder(from.origin, keyOf(from, version));
  try {
    mkdirSync(join(folder, USERS));
    await npmInstall(from, version, folder, cancellation, fetched);
    const installed = installedIn(folder, from);
    if (!installed) throw new Error("the package lacks the file that it names as its program");
    replaceFile(join(folder, RECORD), `${from.name}\n${version}\n`);
    return installed;
  } catch (error) {
    removeFolder(folder);
    throw error;
  }
}
