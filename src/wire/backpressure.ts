import type { Readable } from "node:stream";
import { now } from "../time/wait.ts";

/** Makes the streams that feed one destination wait while it is backed up, so that our memory doesn't grow. */
export class Backpressure {
  isCongested = false;
  readonly listeners = new Set<() => void>();
  private clearedAt = Number.NEGATIVE_INFINITY;
  private readonly paused = new Set<Readable>();

  set(isCongested: boolean): void {
    if (isCongested === this.isCongested) return;
    this.isCongested = isCongested;
    this.clearedAt = now();
    for (const stream of this.paused) stream.resume();
    this.paused.clear();
    for (const listener of this.listeners) listener();
  }

  wasCongestedWithin(ms: number): boolean {
    return this.isCongested || now() - this.clearedAt < ms;
  }

  /** For a reader to call after each chunk. */
  pauseIfCongested(stream: Readable): void {
    if (this.isCongested) this.paused.add(stream.pause());
  }
}
