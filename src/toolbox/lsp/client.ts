import { PassThrough } from "node:stream";
import {
  CancellationTokenSource,
  createMessageConnection,
  type MessageConnection,
  ResponseError,
  StreamMessageReader,
  StreamMessageWriter,
} from "vscode-jsonrpc/node";
import { printable } from "../../text/terminal.ts";
import { seconds, settlesWithin, sleep } from "../../time/wait.ts";
import type { ToolContext } from "../../tools/tool.ts";
import type { ProcessTree } from "../../upstreams/stdio/process.ts";
import { METHOD_NOT_FOUND } from "../../wire/errors.ts";
import { waitFor } from "./waiting.ts";

/** A server that has just started loads the whole project before its first answer. */
export const ANSWER_MS = 120_000;
const SHUTDOWN_MS = 500;
const RETRY_MS = 100;
const MAX_ERROR_CHARS = 2000;
/** ContentModified and ServerCancelled: the server asks for the request again. */
const RETRY_CODES: ReadonlySet<number> = new Set([-32801, -32802]);

/** The server answered a request with an error, and is still running. */
export class RefusedError extends Error {}

/** The answer to a request, or nothing if the server refused it. */
export function unlessRefused<Result>(answer: Promise<Result>): Promise<Result | undefined> {
  return answer.catch((error) => {
    if (error instanceof RefusedError) return undefined;
    throw error;
  });
}

/** JSON-RPC with one language server process, which also records why the process ended. */
export class LspClient {
  readonly rpc: MessageConnection;
  /** Set once the server has failed or was stopped. */
  failure: Error | undefined;
  /** Wakes the caller of `until`, after a message that may have changed the state. One call waits at a time. */
  changed = (): void => {};
  private errorOutput = "";

  constructor(
    readonly name: string,
    private readonly child: ProcessTree,
  ) {
    // A write to a dead server must not fail: its exit, a moment later, has the better message.
    const input = new PassThrough();
    input.on("data", (chunk) => child.stdin.write(chunk));
    const reader = new StreamMessageReader(child.stdout);
    reader.partialMessageTimeout = 0;
    reader.onError((error) => this.fail(`wrote something other than LSP to stdout (${error.message.slice(0, 200)})`));
    this.rpc = createMessageConnection(reader, new StreamMessageWriter(input));
    child.stderr.setEncoding("utf8").on("data", (text: string) => this.keepErrorOutput(text));
    void child.ended.then((how) => this.fail(how));
  }

  async request<Result>(method: string, params: object, context: ToolContext): Promise<Result> {
    for (let leftMs = ANSWER_MS; ; leftMs -= RETRY_MS) {
      const cancellation = new CancellationTokenSource();
      try {
        const answer = this.send<Result>(method, params, cancellation);
        if (!(await waitFor(answer, this.name, context, leftMs))) {
          this.fail(`did not answer ${method} within ${seconds(ANSWER_MS)}`);
        }
        return await answer;
      } catch (error) {
        if (this.failure) throw this.failure;
        if (!(error instanceof ResponseError)) {
          cancellation.cancel();
          throw error;
        }
        if (!RETRY_CODES.has(error.code) || leftMs <= RETRY_MS) throw this.refusal(method, error);
        await sleep(RETRY_MS);
      }
    }
  }

  notify(method: string, params: object): void {
    if (this.failure) return;
    // It fails only once the server has gone, which the next request reports.
    void (async () => this.rpc.sendNotification(method, params))().catch(() => {});
  }

  /** Waits for a state that the server's messages bring about, and says whether it came in time. */
  async until(reached: () => boolean, what: string, context: ToolContext, limitMs: number): Promise<boolean> {
    const done = new Promise<void>((resolve) => {
      this.changed = () => void ((this.failure || reached()) && resolve());
    });
    this.changed();
    const inTime = await waitFor(done, what, context, limitMs);
    if (this.failure) throw this.failure;
    return inTime;
  }

  /** Keeps the end of the server's error output, to explain a failure. */
  keepErrorOutput(text: string): void {
    this.errorOutput = (this.errorOutput + text).slice(-MAX_ERROR_CHARS);
  }

  fail(how: string): void {
    if (this.failure) return;
    const words = printable(this.errorOutput).trim();
    this.failure = new Error(`${this.name} ${how}.${words && `\nIts last error output:\n${words}`}`);
    this.rpc.dispose();
    this.changed();
    void this.child.stop();
  }

  async stop(): Promise<void> {
    if (!this.failure) {
      const leave = async (): Promise<void> => {
        await this.rpc.sendRequest("shutdown");
        await this.rpc.sendNotification("exit");
      };
      await settlesWithin(leave(), SHUTDOWN_MS);
      this.fail("was stopped");
    }
    await this.child.stop();
  }

  private async send<Result>(method: string, params: object, { token }: CancellationTokenSource): Promise<Result> {
    try {
      return await this.rpc.sendRequest<Result>(method, params, token);
    } catch (error) {
      // The server's stdout has closed. Waiting for its exit gives a better cause than this error.
      if (!(error instanceof ResponseError) && !(await settlesWithin(this.child.ended, SHUTDOWN_MS))) {
        this.fail("closed its stdout");
      }
      throw error;
    }
  }

  private refusal(method: string, { code, message }: ResponseError<unknown>): RefusedError {
    if (code === METHOD_NOT_FOUND) return new RefusedError(`${this.name} does not support ${method}`);
    const reason = message.replace(/^Request \S+ failed with message: /, "").replace(/\n\s+at .*/s, "");
    return new RefusedError(`${this.name}: ${reason}`);
  }
}
