import { constants } from "node:os";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/**
 * Until the function that it returns is called, a signal runs `cleanUp` and then ends the process. After a signal that
 * function never resolves, so that the command does not go on.
 */
export function exitOnSignal(cleanUp: () => Promise<unknown>): () => Promise<void> {
  let exiting: Promise<never> | undefined;
  const exit = (signal: (typeof SIGNALS)[number]): void => {
    exiting ??= cleanUp().then(() => process.exit(128 + constants.signals[signal]));
  };
  for (const signal of SIGNALS) process.on(signal, exit);
  return async () => {
    // A signal that has arrived is handled only in the next turn of the event loop.
    await new Promise(setImmediate);
    await exiting;
    for (const signal of SIGNALS) process.off(signal, exit);
  };
}
