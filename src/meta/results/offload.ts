import type { Worker } from "node:worker_threads";
import pLimit from "p-limit";
import { startWorker } from "../../config/worker.ts";
import { OvertimeError, withinTime } from "../../time/time-box.ts";
import type { Json } from "../../wire/json.ts";
import { movable, packed } from "../../wire/transfer.ts";
import { type Done, type Jobs, type Order, perform } from "./jobs.ts";

const MB = 1024 * 1024;
/** Up to here, a job takes less time than starting a thread. */
const INLINE_BYTES = 512 * 1024;
const INLINE_MS = 30;
const SELECT_MS = 3000;
const GREP_MS = 2000;
const MS_PER_MB = 500;

const threads = pLimit(4);

class NoThreadError extends Error {}

/** Does a job on a result: here if it is quick, and else on a thread of its own, so that it holds up nobody. */
export async function runJob<Name extends keyof Jobs>(
  job: Name,
  input: Json,
  options: Parameters<Jobs[Name]>[1],
): Promise<ReturnType<Jobs[Name]>> {
  const order = { job, options } as Order;
  // Only someone's expression or pattern can make a job run away.
  const allowed = (order.options.select ? SELECT_MS : 0) + (order.options.grep ? GREP_MS : 0);
  const ms = allowed ? allowed + Math.floor(input.size / MB) * MS_PER_MB : undefined;
  const here = (limit: number | undefined): ReturnType<Jobs[Name]> =>
    (limit ? withinTime(limit, () => perform(order, input)) : perform(order, input)) as ReturnType<Jobs[Name]>;
  try {
    if (input.size <= INLINE_BYTES) return here(ms && INLINE_MS);
  } catch (error) {
    if (!(error instanceof OvertimeError)) throw error;
  }
  try {
    return (await threads(() => onThread(order, input, ms))) as ReturnType<Jobs[Name]>;
  } catch (error) {
    // A wait for the others is better than an answer that nobody can read.
    if (error instanceof NoThreadError) return here(ms);
    throw error;
  }
}

async function onThread(order: Order, input: Json, ms: number | undefined): Promise<Done> {
  const bytes = await packed(input);
  let worker: Worker | undefined;
  let hasStarted = false;
  try {
    return await new Promise((resolve, reject) => {
      // Its output is its own, so that nothing can reach the protocol's stdout.
      worker = startWorker("meta/results/jobs.worker.ts", {
        env: {},
        stdout: true,
        stderr: true,
        resourceLimits: { maxYoungGenerationSizeMb: 8, maxOldGenerationSizeMb: 256 + (2 * input.size) / MB },
      });
      worker.on("error", reject);
      worker.on("exit", () => reject(new Error("its thread ended")));
      worker.on("message", ({ done, failed }: { done?: Done; failed?: string }) => {
        hasStarted = true;
        if (done) resolve(done);
        else if (failed !== undefined) reject(new Error(failed));
      });
      worker.postMessage({ order, bytes, ms }, movable(bytes));
    });
  } catch (error) {
    throw hasStarted ? error : new NoThreadError("no thread could start", { cause: error });
  } finally {
    // Its memory is free before the next job takes more.
    await worker?.terminate();
  }
}
