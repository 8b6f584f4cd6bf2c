import type { Origin } from "../../config/origin.ts";
import { now } from "../../time/wait.ts";
import { overLimit } from "./refusal.ts";
import type { Limits } from "./settings.ts";

const BURST_SECONDS = 2;
const PASSED_ON_SECONDS = 10;
const MIN_BUFFER_BYTES = 64 * 1024 * 1024;

/** What one user has of this process, and the limits on it. */
export class User {
  /** HTTP requests that have not been answered in full. */
  connections = 0;
  /** Calls that are being worked on, and streams. A legacy call can outlast its connection. */
  openRequests = 0;
  openTasks = 0;
  sessions = 0;
  /** Of bodies that are still arriving, and of responses that have not been read. */
  bufferedBytes = 0;
  private spentCalls = 0;
  private spentAt = 0;

  constructor(
    readonly origin: Origin,
    private readonly limits: () => Limits,
  ) {}

  get isIdle(): boolean {
    return this.connections + this.openRequests + this.sessions === 0 && now() - this.spentAt > BURST_SECONDS * 1000;
  }

  get hasFullBuffers(): boolean {
    return this.bufferedBytes > Math.max(MIN_BUFFER_BYTES, 2 * this.limits().bodyBytes);
  }

  /** There is room for each open request to be answered or cancelled. */
  admitConnection(): void {
    const { openRequests } = this.limits();
    if (this.connections >= 2 * openRequests) throw overLimit(`${this.connections} requests open`, "openRequests");
  }

  /** For requests that start work, and not for answers and cancellations, which end it. */
  admitCalls(count: number, callsTools: boolean): void {
    const { openRequests } = this.limits();
    // Open tasks hold back only tool calls, so that they can still be asked about and cancelled.
    const open = this.openRequests + (callsTools ? this.openTasks : 0);
    if (open + count > openRequests) throw overLimit(`${openRequests} requests or tasks open`, "openRequests");
    this.admitRate(count, BURST_SECONDS);
  }

  /** For an answer that goes to other replicas. It has more room than a call, so that a user at the limit can still answer. */
  admitPassedOn(): void {
    this.admitRate(1, PASSED_ON_SECONDS);
  }

  private admitRate(count: number, burstSeconds: number): void {
    const { callsPerSecond } = this.limits();
    const time = now();
    this.spentCalls = Math.max(0, this.spentCalls - ((time - this.spentAt) / 1000) * callsPerSecond);
    this.spentAt = time;
    if (this.spentCalls + count > callsPerSecond * burstSeconds)
      throw overLimit(`made more than ${callsPerSecond} calls a second`, "callsPerSecond");
    this.spentCalls += count;
  }

  admitSession(): void {
    const { sessions } = this.limits();
    if (this.sessions >= sessions) throw overLimit(`${sessions} sessions open`, "sessions");
  }
}
