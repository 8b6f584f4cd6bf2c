import { setImmediate as nextTurn } from "node:timers/promises";
import { settlesWithin } from "../../time/wait.ts";
import type { ToolOrigin } from "../../tools/tool.ts";
import { type Execution, Interpreter } from "./interpreter.ts";

export interface ExecutionRequest {
  code: string;
  executionTimeout: number;
  queueTimeout: number;
}

export interface ExecutionResult extends Execution {
  number: number;
  /** How the process ended, if it did during this execution. */
  end: string | undefined;
  /** How the previous process ended, if no result has said so yet. */
  earlierEnd: string | undefined;
}

const CANCELLED = "was cancelled";

/** What the tool calls a session. It queues code for an interpreter, and starts another if that one ends. */
export class Kernel {
  interpreter: Interpreter | undefined;
  /** Calls that are running or waiting. */
  calls = 0;
  /** The whole text of the last result, for `get_output`. */
  lastReport = "";
  private running: { stop(reason: string): void; result: Promise<ExecutionResult> } | undefined;
  private queue: Promise<unknown> = Promise.resolve();
  private isClosed = false;

  constructor(
    readonly folder: string,
    private readonly origin: ToolOrigin,
  ) {}

  async execute(request: ExecutionRequest, signal: AbortSignal): Promise<ExecutionResult> {
    let stop: (reason: string) => void = () => {};
    const stopping = new Promise<string>((resolve) => {
      stop = resolve;
    });
    signal.addEventListener("abort", () => stop(CANCELLED));
    const turn = this.queue;
    const result: Promise<ExecutionResult> = settlesWithin(Promise.race([turn, stopping]), request.queueTimeout)
      .then((isFree) => {
        signal.throwIfAborted();
        if (this.isClosed) throw new Error("The code did not run: the session was reset while it waited.");
        if (!isFree) {
          const waited = `earlier code was still running after ${request.queueTimeout} ms`;
          throw new Error(`The code did not run: ${waited}. Wait longer with queueTimeout, or use interrupt.`);
        }
        this.running = { stop, result };
        return this.run(request, stopping);
      })
      .finally(() => {
        this.calls--;
        if (this.running?.stop === stop) this.running = undefined;
      });
    this.calls++;
    this.queue = Promise.allSettled([turn, result]).then(() => undefined);
    return result;
  }

  /** Stops the running code at once, and gives its result. */
  async interrupt(reason = "was interrupted"): Promise<ExecutionResult | undefined> {
    // Code that was sent a moment ago, with nothing ahead of it, takes its turn first.
    await nextTurn();
    this.running?.stop(reason);
    return this.running?.result;
  }

  async close(): Promise<void> {
    this.isClosed = true;
    // If the code failed to start, its own call says so.
    await Promise.allSettled([this.interrupt("was stopped by a reset")]);
    await this.interpreter?.close();
  }

  private async run({ code, executionTimeout }: ExecutionRequest, stopping: Promise<string>): Promise<ExecutionResult> {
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
