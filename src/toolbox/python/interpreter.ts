import { randomUUID } from "node:crypto";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { now, seconds, settlesWithin } from "../../time/wait.ts";
import type { ToolOrigin } from "../../tools/tool.ts";
import { type ProcessTree, signalGroup } from "../../upstreams/stdio/process.ts";
import { withScratchFolder } from "../folders.ts";
import { findProgram, findProjectProgram } from "../programs.ts";
import { startResident } from "../resident.ts";
import { BRIDGE, LOADER } from "./bridge.ts";
import { Output } from "./output.ts";

interface Reply {
  value?: string;
  error?: string;
  variables: string[];
  peakBytes: number | null;
}

export interface Execution {
  stdout: string;
  stderr: string;
  ms: number;
  /** Missing if the process ended first. */
  reply: Reply | undefined;
  /** Why it was stopped, if it was. */
  stopped: string | undefined;
}

const START_MS = 60_000;
const INTERRUPT_GRACE_MS = 2000;
const WINDOWS: boolean = process.platform === "win32";
/** `python` may mean Python 2, but on Windows `python3` is mostly a link that opens the Microsoft Store. */
const NAMES: string[] = WINDOWS ? ["python", "py", "python3"] : ["python3", "python"];

/** One Python process, which runs one piece of code at a time. */
export class Interpreter {
  executions = 0;
  /** The latest reply. */
  state: Reply | undefined;
  /** How the process ended, once it has. */
  end: string | undefined;
  private killedFor: string | undefined;
  private readonly mark = randomUUID();
  private readonly stdout = new Output(this.mark, () => this.stdoutMarks.shift()?.());
  private readonly stderr = new Output(this.mark, () => this.stderrMarks.shift()?.());
  private readonly stdoutMarks: (() => void)[] = [];
  private readonly stderrMarks: (() => void)[] = [];

  static async start(folder: string, origin: ToolOrigin): Promise<Interpreter> {
    // Every virtual environment has `python`.
    let program = await findProjectProgram("python", folder, origin);
    for (const name of NAMES) program ??= await findProgram(name, folder, origin);
    if (!program) throw new Error(`Python was not found in a .venv of ${folder} or on PATH. Install Python 3.`);
    const child = await startResident(program, ["-u", "-c", LOADER], folder, origin);
    child.stdin.write(`${JSON.stringify(BRIDGE)}\n`);
    return new Interpreter(program, child, origin);
  }

  private constructor(
    readonly program: string,
    private readonly child: ProcessTree,
    private readonly origin: ToolOrigin,
  ) {
    child.stdout.on("data", (chunk: Buffer) => this.stdout.push(chunk));
    child.stderr.on("data", (chunk: Buffer) => this.stderr.push(chunk));
    void child.ended.then((how) => {
      this.end = this.killedFor ?? how;
      for (const release of [...this.stdoutMarks, ...this.stderrMarks]) release();
    });
  }

  /** Runs the code until it ends, `timeoutMs` pass, or `stop` resolves to another reason to stop it. */
  execute(code: string, timeoutMs: number, stop: Promise<string>): Promise<Execution> {
    return withScratchFolder(this.origin, async (folder) => {
      const replyFile = join(folder, "reply.json");
      const started = this.nextMark(this.stdoutMarks);
      const outputs = Promise.all([
        this.nextMark(this.stdoutMarks).then(() => this.stdout.take(this.end !== undefined)),
        this.nextMark(this.stderrMarks).then(() => this.stderr.take(this.end !== undefined)),
      ]);
      const request = { code, name: `<execution ${++this.executions}>`, mark: this.mark, replyFile };
      this.child.stdin.write(`${JSON.stringify(request)}\n`);
      // Until the code has started, a signal would be lost, or would end Python while it loads.
      if (!(await settlesWithin(started, START_MS))) await this.kill(`did not start within ${seconds(START_MS)}`);

      const startedAt = now();
      const first = Promise.race([outputs.then(() => undefined), stop]);
      const stopped = (await settlesWithin(first, timeoutMs)) ? await first : `timed out after ${timeoutMs} ms`;
      if (stopped) await this.interrupt(outputs);
      const [stdout, stderr] = await outputs;
      const ms = now() - startedAt;
      this.state = this.end === undefined ? JSON.parse(await readFile(replyFile, "utf8")) : undefined;
      return { stdout, stderr, ms, reply: this.state, stopped };
    });
  }

  /** Ends an idle Python in good order, so that files which the code left open are flushed. */
  async close(): Promise<void> {
    await this.child.stop();
    await this.child.ended;
  }

  private nextMark(waiting: (() => void)[]): Promise<void> {
    return new Promise((resolve) => (this.end === undefined ? waiting.push(resolve) : resolve()));
  }

  private async interrupt(finished: Promise<unknown>): Promise<void> {
    if (WINDOWS) return this.kill("was killed, since Windows cannot interrupt it");
    // The whole group, as with Ctrl-C, so that a command which the code waits for stops too.
    signalGroup(this.child.pid, "SIGINT");
    if (await settlesWithin(finished, INTERRUPT_GRACE_MS)) return;
    await this.kill(`ignored the interrupt for ${seconds(INTERRUPT_GRACE_MS)} and was killed`);
  }

  private kill(why: string): Promise<void> {
    this.killedFor = why;
    if (!WINDOWS) signalGroup(this.child.pid, "SIGKILL");
    return this.close();
  }
}
