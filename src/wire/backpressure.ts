import type { Readable } from "node:stream";
import { now } from "../time/wait.ts";

// All that the gateway reads ends up on one stream, the host's. While that is backed up, every reader waits, so
// that a slow host makes the senders wait and does not make our memory grow.

let congested = false;
let clearedAt = Number.NEGATIVE_INFINITY;
const paused = new Set<Readable>();

export function isCongested(): boolean {
  return congested;
}

export function wasCongestedWithin(ms: number): boolean {
  return congested || now() - clearedAt < ms;
}

export function setCongested(backedUp: boolean): void {
  if (congested && !backedUp) clearedAt = now();
  congested = backedUp;
  if (backedUp) return;
  for (const stream of paused) stream.resume();
  paused.clear();
}

/** For a reader to call after each chunk. */
export function pauseIfCongested(stream: Readable): void {
  if (!congested) return;
  stream.pause();
  paused.add(stream);
}
