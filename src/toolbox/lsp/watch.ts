import { type FSWatcher, statfsSync, watch } from "node:fs";
import { join, sep } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";

/** ext, XFS, Btrfs, tmpfs, overlayfs, ZFS, F2FS and bcachefs. A network's file system hides other machines' writes. */
const LOCAL_FILE_SYSTEMS: readonly number[] = [
  0xef53, 0x58465342, 0x9123683e, 0x01021994, 0x794c7630, 0x2fc12fc1, 0xf2f52010, 0xca451a4e,
];
/** Well below the size of the kernel's queue, whose overflow Node does not report. */
const MAX_EVENTS = 2000;

/** Counts the events of all watchers in this process, since they share the kernel's queue. */
let eventCount = 0;

/**
 * Whether no event for this folder can still be on its way when a call arrives. Linux queues one before the write
 * returns. Other systems report late.
 */
export function isWatchable(folder: string): boolean {
  return process.platform === "linux" && LOCAL_FILE_SYSTEMS.includes(statfsSync(folder).type);
}

/** Tells which paths were touched. */
export class FolderWatch {
  private readonly watchers = new Map<string, FSWatcher>();
  private touched = new Set<string>();
  private isReliable = false;
  private eventsSeen = eventCount;

  /** Forgets every folder, for a scan that starts again. Unless `isReliable`, it watches nothing. */
  restart(isReliable: boolean): void {
    this.close();
    this.isReliable = isReliable;
  }

  /** To be called before the folder is listed, so that nothing happens unseen in between. */
  add(folder: string, recursive = false): void {
    if (!this.isReliable) return;
    try {
      const watcher = watch(folder, { persistent: false, recursive }, (_event, name) => {
        // Windows gives no name when it has dropped events.
        eventCount += name === null ? MAX_EVENTS : 1;
        this.touched.add(join(folder, name ?? ""));
      });
      this.watchers.get(folder)?.close();
      this.watchers.set(folder, watcher);
      watcher.on("error", () => this.close());
    } catch (error) {
      // A folder that is gone or unreadable has no files to miss. Any other error means that a limit of the system is
      // reached.
      if (!/^(ENOENT|EACCES|ENOTDIR)$/.test((error as NodeJS.ErrnoException).code ?? "")) this.close();
    }
  }

  /** Stops watching a folder and those in it. Says whether it was watched. */
  remove(folder: string): boolean {
    if (!this.watchers.has(folder)) return false;
    for (const [path, watcher] of this.watchers) {
      if (path !== folder && !path.startsWith(folder + sep)) continue;
      watcher.close();
      this.watchers.delete(path);
    }
    return true;
  }

  /** The paths touched since the last time, and whether those are sure to be all. */
  async take(): Promise<{ touched: Set<string>; isAll: boolean }> {
    // The event loop reads the kernel's queue between two turns.
    await nextTurn();
    await nextTurn();
    const taken = { touched: this.touched, isAll: this.isReliable && eventCount - this.eventsSeen < MAX_EVENTS };
    this.touched = new Set();
    this.eventsSeen = eventCount;
    return taken;
  }

  close(): void {
    for (const watcher of this.watchers.values()) watcher.close();
    this.watchers.clear();
    this.isReliable = false;
  }
}
