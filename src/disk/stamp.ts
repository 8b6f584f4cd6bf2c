import type { Stats } from "node:fs";

/** Changes when the file is written to or replaced. */
export function stampOf({ ino, size, mtimeMs }: Stats): string {
  return `${ino} ${size} ${mtimeMs}`;
}
