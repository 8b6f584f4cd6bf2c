import { promises as fs } from "node:fs";
import { join } from "node:path";
import type { Origin } from "../config/origin.ts";
import { delayExit } from "../time/exit.ts";
import { settlesWithin } from "../time/wait.ts";
import { folderOf } from "./files.ts";

const HOUR_MS = 60 * 60 * 1000;
export const KEPT_HOURS = 24;
export const KEPT_MS = KEPT_HOURS * HOUR_MS;
export const MAX_DISK_BYTES = 512 * 1024 * 1024;
export const MAX_FILES = 1000;
/** The results of this long share one sweep. */
const GATHER_MS = 1000;
const EXIT_WAIT_MS = 500;

/** Keeps one folder of results within its limits, in the background, so that no call waits for it. */
class Sweeper {
  /** A result never changes, so each file is looked at once. */
  private known = new Map<string, { size: number; mtimeMs: number }>();
  private last: Promise<void> = Promise.resolve();
  private isDue = false;

  constructor(private readonly folder: string) {
    this.start();
    setInterval(() => this.start(), HOUR_MS).unref();
    // Or a user whose sessions are all short would keep expired results for ever.
    delayExit(() => settlesWithin(this.last, EXIT_WAIT_MS));
  }

  soon(): void {
    if (!this.isDue) setTimeout(() => this.start(), GATHER_MS).unref();
    this.isDue = true;
  }

  private start(): void {
    this.isDue = false;
    // There may be no folder yet, and what fails now is tried again by the next sweep.
    this.last = this.last.then(() => this.sweep()).catch(() => {});
  }

  /** Removes what is too old, and then the oldest until the rest fits. */
  private async sweep(): Promise<void> {
    const files: Sweeper["known"] = new Map();
    for (const name of await fs.readdir(this.folder)) {
      const file = join(this.folder, name);
      // Another gateway may remove it at any moment.
      const stats = this.known.get(file) ?? (await fs.stat(file).catch(() => undefined));
      if (!stats) continue;
      let { mtimeMs } = stats;
      if (mtimeMs > Date.now() + GATHER_MS) {
        // The clock was set back. Left as it is, this file would outlast every newer one.
        mtimeMs = Date.now() - HOUR_MS;
        await fs.utimes(file, mtimeMs / 1000, mtimeMs / 1000).catch(() => {});
      }
      files.set(file, { size: stats.size, mtimeMs });
    }
    this.known = files;
    let bytes = 0;
    for (const [index, [file, { size, mtimeMs }]] of [...files]
      .sort(([, a], [, b]) => b.mtimeMs - a.mtimeMs)
      .entries()) {
      bytes += size;
      if (bytes > MAX_DISK_BYTES || index >= MAX_FILES || Date.now() - mtimeMs > KEPT_MS) {
        await fs.rm(file, { force: true, recursive: true }).catch(() => {});
      }
    }
  }
}

const sweepers = new Map<string, Sweeper>();
const byOrigin = new WeakMap<Origin, Sweeper>();

/** Sweeps this user's results now, unless that has begun, and then every hour. `soon` asks for one more sweep. */
export function keepResultsSwept(origin: Origin): { soon(): void } {
  let sweeper = byOrigin.get(origin);
  if (!sweeper) {
    const folder = folderOf(origin, "results");
    sweeper = sweepers.get(folder) ?? new Sweeper(folder);
    sweepers.set(folder, sweeper);
    byOrigin.set(origin, sweeper);
  }
  return sweeper;
}
