import { messageOf } from "../../text/message.ts";
import { Deadline } from "../../time/deadline.ts";
import { seconds } from "../../time/wait.ts";
import { movable } from "../../wire/transfer.ts";
import type { ScriptCalls } from "./calls.ts";
import { computeMsFor, type FromScript, type Outcome, type Reply } from "./messages.ts";
import { keepThread, takeThread } from "./thread.ts";

/** The script's own clock stops it first, and knows the line. This is for work that QuickJS cannot interrupt. */
const OVERRUN_MS = 2000;

/** Runs a script on a thread that it has to itself, and adds what it logs to `log`. Rejects with why it failed. */
export async function execute(code: string, calls: ScriptCalls, log: string[]): Promise<Outcome> {
  const worker = takeThread();
  let stopListening: (() => void) | undefined;
  let isReusable = false;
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
      const ended = (): void => reject(new Error("its sandbox ended"));
      const receive = (message: FromScript): void => {
        if (message.type === "returned") {
          isReusable = message.isReusable;
          resolve(message.outcome);
        } else if (message.type === "failed") reject(new Error(message.cause));
        else if (message.type === "log") log.push(message.text);
        else if (message.type === "idle") {
          steps--;
          watchdog?.restart();
        } else if (message.type !== "compiled") {
          calls.serve(message).then(
            (text) => reply({ id: message.id, ok: true, text }),
            (error) => reply({ id: message.id, ok: false, text: JSON.stringify(messageOf(error)) }),
          );
        }
      };
      worker.on("error", reject).on("exit", ended).on("message", receive);
      stopListening = () => worker.off("error", reject).off("exit", ended).off("message", receive);
      worker.postMessage(code);
    });
  } finally {
    watchdog?.clear();
    stopListening?.();
    if (isReusable) keepThread(worker);
    else void worker.terminate();
  }
}
