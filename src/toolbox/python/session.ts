import { setImmediate as nextTurn } from "node:timers/promises";
import { settlesWithin } from "../../time/wait.ts";
import type { ToolOrigin } from "../../tools/tool.ts";
import { type Execution, Interpreter } from "./interpreter.ts";

export interface Request {
  code: string;
  executionTimeout: number;
  queueTimeout: number;
}

export interface Outcome extends Execution {
  number: number;
  /** How the process ended, if it did during this execution. */
  end: string | undefined;
  /** How the one before it ended, if nobody has been told. */
  earlierEnd: string | undefined;
}

const CANCELLED = "was cancelled";

/** A named interpreter: it queues the code for it, and starts another when it has ended. */
export class Session {
  interpreter: Interpreter | undefined;
  /** Calls that are running or waiting. */
  calls = 0;
  private running: { stop(reason: string): void; outcome: Promise<Outcome> } | undefined;
  private queue: Promise<unknown> = Promise.resolve();
  private isClosed = false;

  constructor(
    readonly folder: string,
    private readonly origin: ToolOrigin,
  ) {}

  async execute(request: Request, signal: AbortSignal): Promise<Outcome> {
    let stop: (reason: string) => void = () => {};
    const stopping = new Promise<string>((resolve) => {
      stop = resolve;
    });
    signal.addEventListener("abort", () => stop(CANCELLED));
    const turn = this.queue;
    const outcome: Promise<Outcome> = settlesWithin(Promise.race([turn, stopping]), request.queueTimeout)
      .then((isFree) => {
        signal.throwIfAborted();
        if (this.isClosed) throw new Error("The code did not run: the session was reset while it waited.");
        if (!isFree) {
          const waited = `earlier code was still running after ${request.queueTimeout} ms`;
          throw new Error(`The code did not run: ${waited}. Wait longer with queueTimeout, or use interrupt.`);
        }
        this.running = { stop, outcome };
        return this.run(request, stopping);
      })
      .finally(() => {
        this.calls--;
        if (this.running?.stop === stop) this.running = undefined;
      });
    this.calls++;
    this.queue = Promise.allSettled([turn, outcome]).then(() => undefined);
    return outcome;
  }

  /** Stops the running code at once, and gives what came of it. */
  async interrupt(reason = "was interrupted"): Promise<Outcome | undefined> {
    // Code that was sent a moment ago, with nothing ahead of it, takes its turn first.
    await nextTurn();
    this.running?.stop(reason);
    return this.running?.outcome;
  }

  async close(): Promise<void> {
    this.isClosed = true;
    // If the code failed to start, its own call says so.
    await Promise.allSettled([this.interrupt("was stopped by a reset")]);
    await this.interpreter?.close();
  }

  private async run({ code, executionTimeout }: Request, stopping: Promise<string>): Promise<Outcome> {
    const earlierEnd = this.interpreter?.end;
    if (earlierEnd || !this.interpreter) this.interpreter = await Interpreter.start(this.folder, this.origin);
    const { interpreter } = this;
    const execution = await interpreter.execute(code, executionTimeout, stopping);
    const end = execution.reply ? (this.isClosed ? "was ended" : undefined) : interpreter.end;
    // Nobody reads the result of a cancelled call, so the next one tells of the loss.
    if (!execution.reply && execution.stopped !== CANCELLED) this.interpreter = undefined;
    return { ...execution, number: interpreter.executions, end, earlierEnd };
  }
}
