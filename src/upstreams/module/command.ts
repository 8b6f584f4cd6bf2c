import { spawn } from "node:child_process";
import { messageOf } from "../../text/message.ts";
import { isOurOutput, type Keeper, startKept } from "./child.ts";
import type { Command, Outcome } from "./messages.ts";

/** Does the work of a module's `spawnSync`, on the gateway's thread and without blocking it. Never rejects. */
export function runCommand(command: Command, keeper: Keeper): Promise<Outcome> {
  return run(command, keeper).catch((error) => ({
    pid: 0,
    status: null,
    signal: null,
    output: [],
    error: dataOf(error),
  }));
}

async function run({ file, args, options: given }: Command, keeper: Keeper): Promise<Outcome> {
  const { input, maxBuffer, timeout, ...options } = given;
  const child = startKept(options, keeper, (kept) => spawn(file, args, kept));
  let error: Outcome["error"];
  child.on("error", (cause) => {
    error ??= dataOf(cause);
  });
  const giveUp = (code: string): void => {
    error ??= { message: `spawnSync ${file} ${code}`, code };
    child.kill(options.killSignal);
    for (const stream of child.stdio) stream?.destroy();
  };
  const timer = timeout ? setTimeout(giveUp, timeout, "ETIMEDOUT") : undefined;

  // Not the child's `close`, which would also wait for the pipes to the log.
  const ends = [new Promise((resolve) => child.on("exit", resolve).on("error", resolve))];
  let bytes = 0;
  const pieces = child.stdio.map((stream, place) => {
    if (!stream || place === 0 || isOurOutput(options.stdio?.[place])) return null;
    const chunks: Buffer[] = [];
    ends.push(new Promise((resolve) => stream.on("close", resolve)));
    stream.on("data", (chunk: Buffer) => {
      chunks.push(chunk);
      bytes += chunk.length;
      if (bytes > maxBuffer) giveUp("ENOBUFS");
    });
    return chunks;
  });
  // A program need not read its input.
  child.stdin?.on("error", () => {}).end(input);

  await Promise.all(ends);
  clearTimeout(timer);
  const { pid = 0, exitCode, signalCode: signal } = child;
  const output = pieces.map((chunks) => (pid && chunks ? Buffer.concat(chunks) : null));
  return { pid, status: pid ? exitCode : null, signal, output, error };
}

function dataOf(error: unknown): Outcome["error"] {
  return { ...(error as object), message: messageOf(error) };
}
