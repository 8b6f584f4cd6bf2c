const MAX_STEPS = 10;
const MIN_STEP_MS = 50;
const MAX_TIMER_MS: number = 2 ** 31 - 1;
/** A step that ends this much too late shows that the process was not running. */
const LATE_MS = 250;
/** The time that is left at least after a pause, for a long answer or a server that was paused too. */
const GRACE_MS = 2000;
/** A process that is always late must still give up in the end. */
const MAX_GRACES = 10;

/**
 * A time limit that never wins over an answer that has arrived. Use it for every timer that gives something up.
 * After a stopped process, a sleeping machine or a blocked loop, a plain timer fires before waiting input is read.
 * This one runs in steps, so a pause of any length costs one step at most, and it reads input before it expires.
 */
export class Deadline {
  /** How often the process was seen not to run. After that, silence proves little about the other side. */
  pauses = 0;
  hasExpired = false;
  private readonly steps: number;
  private readonly stepMs: number;
  private readonly timer: NodeJS.Timeout;
  private stepsLeft: number;
  private stepStartedAt: number = now();
  private expiring: NodeJS.Immediate | undefined;
  private isCleared = false;

  constructor(
    ms: number,
    private readonly expire?: () => void,
  ) {
    this.steps = this.stepsLeft = Math.max(1, Math.min(MAX_STEPS, Math.floor(ms / MIN_STEP_MS)));
    this.stepMs = Math.max(1, Math.min(MAX_TIMER_MS, Math.ceil(ms / this.steps)));
    this.timer = setTimeout(Deadline.stepEnded, this.stepMs, this);
  }

  /** Gives the whole time again, even after it has expired, but not after `clear`. */
  restart(): void {
    if (this.isCleared) return;
    clearImmediate(this.expiring);
    this.hasExpired = false;
    this.pauses = 0;
    this.stepsLeft = this.steps;
    this.startStep();
  }

  clear(): void {
    this.isCleared = true;
    clearTimeout(this.timer);
    clearImmediate(this.expiring);
  }

  /** Lets the process end before the deadline. */
  unref(): this {
    this.timer.unref();
    return this;
  }

  private startStep(): void {
    this.stepStartedAt = now();
    this.timer.refresh();
  }

  private static stepEnded(deadline: Deadline): void {
    const { steps, stepMs } = deadline;
    const isLate = now() - deadline.stepStartedAt > stepMs + LATE_MS;
    if (isLate && ++deadline.pauses <= MAX_GRACES) {
      deadline.stepsLeft = Math.max(deadline.stepsLeft, Math.min(steps, Math.ceil(GRACE_MS / stepMs)));
    } else deadline.stepsLeft--;
    if (deadline.stepsLeft > 0) deadline.startStep();
    else deadline.expireAfterInput();
  }

  /** Node reads input after its timers and before its immediates. */
  private expireAfterInput(): void {
    this.expiring = setImmediate(() => {
      this.expiring = undefined;
      this.hasExpired = true;
      this.expire?.();
    });
  }
}

/** `AbortSignal.timeout`, with a `Deadline` for its timer. */
export function timeoutSignal(ms: number): AbortSignal {
  const controller = new AbortController();
  new Deadline(ms, () => controller.abort(new DOMException("The operation timed out", "TimeoutError"))).unref();
  return controller.signal;
}

/** Milliseconds on a clock that never jumps. The `performance` global would cost a module load on first use. */
export function now(): number {
  return process.uptime() * 1000;
}
