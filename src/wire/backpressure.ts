import type { Readable } from "node:stream";

// All that the gateway reads ends up on one stream, the host's. While that is backed up, every reader waits, so
// that a slow host makes the senders wait and does not make our memory grow.

let congested = false;
const paused = new Set<Readable>();

export function isCongested(): boolean {
  return congested;
}

export function setCongested(now: boolean): void {
  congested = now;
  if (now) return;
  for (const stream of paused) stream.resume();
  paused.clear();
}

/** For a reader to call after each chunk. */
export function pauseIfCongested(stream: Readable): void {
  if (!congested) return;
  stream.pause();
  paused.add(stream);
}
