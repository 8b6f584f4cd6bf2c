import { existsSync, type Stats, statSync } from "node:fs";
import { ConfigError } from "./error.ts";
import { readText } from "./jsonc.ts";

/** File times move in steps, so a second save within one step may leave them as they were. */
const FINE_STEP_MS = 20;
/** The same for a file system that keeps whole seconds. */
const COARSE_STEP_MS = 2100;

/** The text of whatever file is at a path now. Going by the path survives any replacement of the file or its folders. */
export class WatchedFile {
  /** Undefined while there is no file, and a ConfigError while it cannot be read. */
  content: string | ConfigError | undefined;
  private stats: Stats | undefined;
  private mayChangeUnseen = false;

  constructor(
    readonly path: string,
    private readonly read: (path: string) => string = readText,
  ) {
    this.check();
  }

  /** Says whether the content has changed since the last check. For an untouched file it costs one `stat`. */
  check(): boolean {
    // For a file that is still missing, this is several times quicker than a `stat`.
    const stats = this.stats || existsSync(this.path) ? statsOf(this.path) : undefined;
    if (!this.mayChangeUnseen && isSame(stats, this.stats)) return false;
    const before = this.content;
    this.stats = stats;
    this.mayChangeUnseen = stats !== undefined && isRecent(stats);
    try {
      this.content = stats && this.read(this.path);
    } catch (error) {
      if (!(error instanceof ConfigError)) throw error;
      this.content = error;
      // The cause may pass with no change to the file, as when the process has too many files open.
      this.mayChangeUnseen = true;
    }
    return before instanceof Error ? `${before}` !== `${this.content}` : before !== this.content;
  }
}

function statsOf(path: string): Stats | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch {
    // A folder on the way is a file, or is closed to us, so there is no file that we could know of.
    return undefined;
  }
}

function isSame(a: Stats | undefined, b: Stats | undefined): boolean {
  return (
    a?.ctimeMs === b?.ctimeMs &&
    a?.mtimeMs === b?.mtimeMs &&
    a?.ino === b?.ino &&
    a?.dev === b?.dev &&
    a?.size === b?.size
  );
}

function isRecent({ ctimeMs }: Stats): boolean {
  return Math.abs(Date.now() - ctimeMs) < (ctimeMs % 1000 === 0 ? COARSE_STEP_MS : FINE_STEP_MS);
}
