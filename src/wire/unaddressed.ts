import { Deadline } from "../time/deadline.ts";
import type { RpcError } from "./errors.ts";

/** An error with no id, and the open requests that it may be about. */
interface Unaddressed {
  error: RpcError;
  candidates: Set<number>;
}

const MAX_KEPT = 100;

/**
 * Works out which requests the errors with no id are about. A request fails only when no other can be meant,
 * and only after `graceMs`, in case its real reply is right behind.
 */
export class UnaddressedErrors {
  /** Oldest first, so each one's candidates include those of the ones before it. */
  private errors: Unaddressed[] = [];
  /** For each notification that may yet draw such an error, the id of the last request before it. */
  private notifications: number[] = [];

  constructor(
    private readonly graceMs: number,
    private readonly fail: (id: number, error: Error) => void,
  ) {}

  /** Many servers answer a notification that they don't know with an error. */
  notified(lastId: number): void {
    if (this.notifications.length < MAX_KEPT) this.notifications.push(lastId);
  }

  received(error: RpcError, open: number[]): void {
    if (this.notifications.shift() !== undefined || open.length === 0 || this.errors.length >= MAX_KEPT) return;
    this.errors.push({ error, candidates: new Set(open) });
    this.assignSoon();
  }

  /** A request is over. One that was not answered may have been the one that an error was about. */
  closed(id: number, wasAnswered: boolean): void {
    if (wasAnswered && this.notifications.length > 0) {
      this.notifications = this.notifications.filter((lastId) => lastId >= id);
    }
    if (this.errors.length === 0) return;
    this.errors = this.errors.filter(
      ({ candidates }) => !candidates.delete(id) || (wasAnswered && candidates.size > 0),
    );
    this.assignSoon();
  }

  private assignSoon(): void {
    const count = this.errors.findLastIndex(({ candidates }, at) => candidates.size <= at + 1) + 1;
    const certain = this.errors.slice(0, count);
    const last = certain.at(-1);
    if (!last) return;
    new Deadline(this.graceMs, () => {
      const words = new Set(certain.map(({ error }) => error.message));
      const error = words.size === 1 ? last.error : new Error(`it sent errors with no id: ${[...words].join("; ")}`);
      for (const id of [...last.candidates]) this.fail(id, error);
    });
  }
}
