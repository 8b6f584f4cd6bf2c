import { startWorker } from "../../config/worker.ts";
import { messageOf } from "../../text/message.ts";
import { Deadline } from "../../time/deadline.ts";
import { seconds } from "../../time/wait.ts";
import { movable } from "../../wire/transfer.ts";
import type { ScriptCalls } from "./calls.ts";
import { computeMsFor, type FromScript, type Outcome, type Reply } from "./messages.ts";

/** The script's own clock stops it first, and knows the line. This is for work that QuickJS cannot interrupt. */
const OVERRUN_MS = 2000;

/** While any thread holds the module, V8 gives its machine code to the others, which halves the start of a script. */
const kept: { engine?: object } = {};

/** Runs a script on a thread of its own, and adds what it logs to `log`. Rejects with why it failed. */
export async function execute(code: string, calls: ScriptCalls, log: string[]): Promise<Outcome> {
  // Its output is its own, so that nothing the engine prints can reach the protocol's stdout.
  const worker = startWorker("meta/script/sandbox.worker.ts", {
    workerData: code,
    env: {},
    stdout: true,
    stderr: true,
    resourceLimits: { maxYoungGenerationSizeMb: 3 },
  });
  let watchdog: Deadline | undefined;
  let steps = 1;
  let resultBytes = 0;
  try {
    return await new Promise((resolve, reject) => {
      const overrun = (): void => {
        if (steps > 0) reject(new Error(`it computed for more than ${seconds(computeMsFor(resultBytes))}`));
      };
      const watch = (): void => {
        watchdog?.clear();
        watchdog = new Deadline(computeMsFor(resultBytes) + OVERRUN_MS, overrun);
      };
      watch();
      const reply = (message: Reply): void => {
        const before = computeMsFor(resultBytes);
        resultBytes += message.text.length;
        if (steps++ === 0 || computeMsFor(resultBytes) > before) watch();
        worker.postMessage(message, typeof message.text === "string" ? [] : movable(message.text));
      };
      calls.cancellation.listen(reject);
      worker.on("error", reject);
      worker.on("exit", () => reject(new Error("its sandbox ended")));
      worker.on("message", (message: FromScript) => {
        if (message.type === "returned") resolve(message.outcome);
        else if (message.type === "failed") reject(new Error(message.cause));
        else if (message.type === "log") log.push(message.text);
        else if (message.type === "compiled") kept.engine ??= message.engine;
        else if (message.type === "idle") {
          steps--;
          watchdog?.restart();
        } else {
          calls.serve(message).then(
            (text) => reply({ id: message.id, ok: true, text }),
            (error) => reply({ id: message.id, ok: false, text: JSON.stringify(messageOf(error)) }),
          );
        }
      });
    });
  } finally {
    watchdog?.clear();
    worker.removeAllListeners("message");
    void worker.terminate();
  }
}
