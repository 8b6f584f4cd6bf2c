import { setImmediate as nextTurn } from "node:timers/promises";
import { now } from "./wait.ts";

const SLICE_MS = 4;

/**
 * Calls `visit` for each item, and lets other calls run every few milliseconds. For walks, where blocking calls are
 * several times faster than the thread pool.
 */
export async function inSlices<Item>(
  items: Iterable<Item>,
  signal: AbortSignal,
  visit: (item: Item) => void,
): Promise<void> {
  let sliceEnd = now() + SLICE_MS;
  for (const item of items) {
    visit(item);
    if (now() < sliceEnd) continue;
    await nextTurn(undefined, { signal });
    sliceEnd = now() + SLICE_MS;
  }
}
