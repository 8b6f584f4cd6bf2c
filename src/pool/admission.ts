import { seconds, settlesWithin } from "../time/wait.ts";
import { type Caller, NotRunError } from "../upstreams/upstream.ts";
import { Table } from "../wire/table.ts";

/** A cancelled call keeps its place this long, since the server is probably still in the middle of it. */
const AFTER_CANCEL_MS = 250;

/** Decides when a call may go to a server. Sessions that have to wait take turns. */
export class Admission {
  /** Set once the server has asked a question that could have been for either of two sessions. */
  admitsOneSession = false;
  private running = 0;
  private readonly runningBySession = new Table<unknown, number>();
  /** The session that has waited longest comes first. */
  private readonly queues = new Map<unknown, Set<() => void>>();

  constructor(private readonly maxConcurrent: () => number) {}

  hasOthersWaiting(session: unknown): boolean {
    return this.queues.size > (this.queues.has(session) ? 1 : 0);
  }

  /** Returns a promise if the call has to wait. Unless that rejects, `leave` must follow. */
  enter(caller: Caller, limitMs: number): Promise<void> | undefined {
    // The limit may have been raised since the others began to wait.
    if (this.queues.size > 0) this.admitWaiting();
    if (this.queues.size > 0 || !this.hasRoomFor(caller.session)) return this.wait(caller, limitMs);
    this.count(caller.session, 1);
    return undefined;
  }

  leave({ session, cancellation }: Caller): void {
    if (cancellation.reason) setTimeout(() => this.release(session), AFTER_CANCEL_MS);
    else this.release(session);
  }

  private release(session: unknown): void {
    this.count(session, -1);
    if (this.queues.size > 0) this.admitWaiting();
  }

  private async wait({ session, cancellation }: Caller, limitMs: number): Promise<void> {
    const queue = this.queues.get(session) ?? new Set();
    let admit = (): void => {};
    let unlisten = (): void => {};
    const turn = new Promise<void>((resolve) => {
      admit = resolve;
      unlisten = cancellation.listen(() => resolve());
    });
    this.queues.set(session, queue.add(admit));
    await settlesWithin(turn, limitMs);
    unlisten();
    if (!queue.delete(admit)) return;
    if (queue.size === 0) this.queues.delete(session);
    this.admitWaiting();
    throw new NotRunError(
      `it was busy with other calls for ${seconds(limitMs)} (callTimeoutMs), so this one was not run`,
    );
  }

  private admitWaiting(): void {
    // An entry that is set again comes up again, at the end.
    for (const [session, queue] of this.queues) {
      const [admit] = queue;
      if (!admit || !this.hasRoomFor(session)) return;
      queue.delete(admit);
      this.queues.delete(session);
      if (queue.size > 0) this.queues.set(session, queue);
      this.count(session, 1);
      admit();
    }
  }

  private hasRoomFor(session: unknown): boolean {
    const others = this.running - (this.runningBySession.get(session) ?? 0);
    return this.running < this.maxConcurrent() && !(this.admitsOneSession && others > 0);
  }

  private count(session: unknown, change: number): void {
    this.running += change;
    const own = (this.runningBySession.get(session) ?? 0) + change;
    if (own > 0) this.runningBySession.set(session, own);
    else this.runningBySession.delete(session);
  }
}
