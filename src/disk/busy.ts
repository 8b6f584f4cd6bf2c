// On Windows a file cannot be renamed, replaced or deleted while a virus scanner or another reader has it open, and a
// name that is being deleted can be neither read nor made again. Each of these passes, so it is waited out.
import { renameSync, rmSync } from "node:fs";

const BUSY: string[] = ["EPERM", "EBUSY", "EACCES"];
/** On Windows, just less than it takes for a brief lock to go stale. Elsewhere only a Windows disk is ever busy. */
const DELAYS_MS: number[] = process.platform === "win32" ? [5, 20, 50, 100, 200, 400, 800] : [5, 20, 50];

/** Runs `work`, and again after a pause for as long as it finds its file busy. */
export function whenFree<Result>(work: () => Result): Result {
  for (const delay of DELAYS_MS) {
    try {
      return work();
    } catch (error) {
      if (!isBusy(error)) throw error;
      pause(delay);
    }
  }
  return work();
}

function isBusy(error: unknown): boolean {
  return BUSY.includes((error as NodeJS.ErrnoException).code ?? "");
}

export function rename(from: string, to: string): void {
  whenFree(() => renameSync(from, to));
}

/** Deletes a file, if it is there. */
export function remove(file: string): void {
  whenFree(() => rmSync(file, { force: true }));
}

/** The same for a folder, with all that is in it. */
export function removeFolder(path: string): void {
  whenFree(() => rmSync(path, { recursive: true, force: true }));
}

export function pause(ms: number): void {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
}
