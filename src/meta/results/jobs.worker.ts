// The thread that does one job on a large result.

import { parentPort } from "node:worker_threads";
import { messageOf } from "../../text/message.ts";
import { withinTime } from "../../time/time-box.ts";
import { movable, type Packed, unpacked } from "../../wire/transfer.ts";
import { type Order, perform } from "./jobs.ts";

parentPort?.once("message", ({ order, bytes, ms }: { order: Order; bytes: Packed; ms: number | undefined }) => {
  parentPort?.postMessage({ started: true });
  try {
    const work = (): ReturnType<typeof perform> => perform(order, unpacked(bytes));
    const done = ms ? withinTime(ms, work) : work();
    parentPort?.postMessage({ done }, movable(done.bytes));
  } catch (error) {
    parentPort?.postMessage({ failed: messageOf(error) });
  }
});
