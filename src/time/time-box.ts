import { runInNewContext } from "node:vm";
import { seconds } from "./wait.ts";

export class OvertimeError extends Error {}

/**
 * Runs synchronous work that someone else's pattern or expression steers, and ends it if it would stall the gateway.
 * The work must have no effects: if the process was paused for most of the time, it is run once more.
 */
export function withinTime<Value>(ms: number, work: () => Value, mayRepeat = true): Value {
  const before = process.cpuUsage();
  try {
    return runInNewContext("work()", { work }, { timeout: ms });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
    const { user, system } = process.cpuUsage(before);
    if (mayRepeat && (user + system) / 1000 < ms / 2) return withinTime(ms, work, false);
    throw new OvertimeError(`it took longer than ${seconds(ms)}`);
  }
}
