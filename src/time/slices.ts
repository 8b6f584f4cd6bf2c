import { setImmediate as nextTurn } from "node:timers/promises";
import { now } from "./wait.ts";

const SLICE_MS = 4;

/**
 * Calls `visit` for each item until it returns false, and lets other calls run every few milliseconds. It is for walks,
 * where blocking calls are several times faster than the thread pool.
 */
export async function inSlices<Item>(
  items: Iterable<Item>,
  signal: AbortSignal,
  visit: (item: Item) => unknown,
): Promise<void> {
  let sliceEnd = now() + SLICE_MS;
  for (const item of items) {
    if (visit(item) === false) return;
    if (now() < sliceEnd) continue;
    await nextTurn(undefined, { signal });
    sliceEnd = now() + SLICE_MS;
  }
}
