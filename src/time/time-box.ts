import { runInNewContext } from "node:vm";
import { seconds } from "./wait.ts";

/** Runs synchronous work that someone else's pattern or expression steers, and ends it if it would stall the gateway. */
export function withinTime<Value>(ms: number, work: () => Value): Value {
  try {
    return runInNewContext("work()", { work }, { timeout: ms });
  } catch (error) {
    const timedOut = (error as NodeJS.ErrnoException).code === "ERR_SCRIPT_EXECUTION_TIMEOUT";
    throw timedOut ? new Error(`it took longer than ${seconds(ms)}`) : error;
  }
}
