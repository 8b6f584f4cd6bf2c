import { now } from "./wait.ts";

/** Failures in a row before back-off begins. A crash gets more, since it may be one tool's fault. */
const FREE_FAILURES = { start: 3, crash: 5 };
const FIRST_WAIT_MS = 1000;
const MAX_WAIT_MS = 30_000;

/** A wait that doubles with each failure. */
export function backOffMs(failures: number, firstMs: number, maxMs: number): number {
  return Math.min(firstMs * 2 ** failures, maxMs);
}

/** How long to leave alone a server that keeps failing. */
export class BackOff {
  private failures = 0;
  private retryAt = 0;

  /** Zero or less once it may be tried again. */
  get waitMs(): number {
    return this.retryAt - now();
  }

  failed(kind: keyof typeof FREE_FAILURES): void {
    const excess = ++this.failures - FREE_FAILURES[kind];
    if (excess >= 0) this.retryAt = now() + backOffMs(excess, FIRST_WAIT_MS, MAX_WAIT_MS);
  }

  reset(): void {
    this.failures = this.retryAt = 0;
  }
}
