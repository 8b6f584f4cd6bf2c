// Starting a thread and its engine takes far longer than most scripts do, so one is kept for the next script.

import type { Worker } from "node:worker_threads";
import { startWorker } from "../../config/worker.ts";
import type { FromScript } from "./messages.ts";

const KEPT_MS = 5 * 60_000;

/** While any thread holds the engine's module, V8 gives its machine code to the others, which halves their start. */
const kept: { engine?: object; thread?: Worker | undefined; timer?: NodeJS.Timeout } = {};

/** A thread whose engine is as new. It is the caller's to end, or to give to `keepThread`. */
export function takeThread(): Worker {
  const thread = kept.thread ?? startThread();
  kept.thread = undefined;
  clearTimeout(kept.timer);
  thread.ref();
  return thread;
}

export function keepThread(thread: Worker): void {
  endKeptThread();
  kept.thread = thread;
  kept.timer = setTimeout(endKeptThread, KEPT_MS).unref();
  thread.unref();
}

function endKeptThread(): void {
  void kept.thread?.terminate();
  kept.thread = undefined;
  clearTimeout(kept.timer);
}

function startThread(): Worker {
  // Its output is its own, so that nothing the engine prints can reach the protocol's stdout.
  const thread = startWorker("meta/script/sandbox.worker.ts", {
    env: {},
    stdout: true,
    stderr: true,
    resourceLimits: { maxYoungGenerationSizeMb: 3 },
  });
  const forget = (): void => {
    if (kept.thread === thread) endKeptThread();
  };
  thread.on("error", forget).on("exit", forget);
  return thread.on("message", (message: FromScript) => {
    if (message.type === "compiled") kept.engine ??= message.engine;
  });
}
