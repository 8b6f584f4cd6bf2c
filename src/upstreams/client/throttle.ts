import { now } from "../../time/wait.ts";

const PER_SECOND = 1000;
const MAX_HELD = 10_000;

/** Thins a flood of one kind of notification, which would otherwise queue ahead of other servers' answers. */
export class Throttle {
  private count = 0;
  private since = 0;
  private readonly held = new Map<unknown, () => void>();

  /** Whether one more may pass in this second. */
  admits(): boolean {
    if (now() - this.since >= 1000) {
      this.since = now();
      this.count = 0;
    }
    return ++this.count <= PER_SECOND;
  }

  /** For news that makes earlier news of the same `subject` needless. Past the rate, the latest is delivered late. */
  pass(subject: unknown, deliver: () => void): void {
    if (this.held.size === 0 && this.admits()) {
      deliver();
      return;
    }
    if (this.held.size === 0) setTimeout(() => this.release(), this.since + 1000 - now()).unref();
    if (this.held.size < MAX_HELD || this.held.has(subject)) this.held.set(subject, deliver);
  }

  private release(): void {
    for (const deliver of this.held.values()) deliver();
    this.held.clear();
  }
}
