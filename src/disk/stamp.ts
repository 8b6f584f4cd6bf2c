import { type Stats, statSync } from "node:fs";

/** Changes when the file is written to or replaced, even by a tool that puts the modification time back. */
export function stampOf({ ino, size, mtimeMs, ctimeMs }: Stats): string {
  return `${ino} ${size} ${mtimeMs} ${ctimeMs}`;
}

/** The stamp of a file that may be missing or out of reach, in which case reading it names the cause. */
export function fileStamp(file: string): string | undefined {
  try {
    const stats = statSync(file, { throwIfNoEntry: false });
    return stats && stampOf(stats);
  } catch {
    return undefined;
  }
}
