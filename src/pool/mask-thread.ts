import { setImmediate as nextTurn } from "node:timers/promises";
import pLimit, { type LimitFunction } from "p-limit";
import { UncheckedError } from "../config/mask.ts";
import { SLICE_STEPS, withinSteps } from "../config/mask-effort.ts";
import { startWorker } from "../config/worker.ts";
import { Json } from "../wire/json.ts";
import { bufferOf, movable, sendable } from "../wire/transfer.ts";
import type { JsonMask, MaskUse } from "./mask-json.ts";

export interface MaskJob extends Pick<JsonMask, "secrets" | "serverNames" | "originals"> {
  use: MaskUse;
  bytes: Uint8Array;
}

export interface MaskAnswer extends Pick<JsonMask, "originals"> {
  /** Missing if the message holds no secret. */
  bytes?: Uint8Array | undefined;
  /** Why the message cannot be passed on. */
  refusal?: string;
}

const threads = pLimit(4);
/** The main thread masks one slice in each turn of the event loop. */
const turns = pLimit(1);
let stepsInTurn = 0;
/** One server's messages wait for each other, so that a flood of them takes neither every turn nor every thread. */
const queues = new WeakMap<JsonMask, { turn: LimitFunction; thread: LimitFunction }>();

/** Masks what could not be masked at once: in a later turn if one slice is enough, and else on a thread. */
export async function maskLater(mask: JsonMask, use: MaskUse, json: Json, mayFitSlice: boolean): Promise<Json> {
  const queue = queues.get(mask) ?? { turn: pLimit(1), thread: pLimit(2) };
  queues.set(mask, queue);
  const inTurn = mayFitSlice && (await queue.turn(() => turns(() => inSlice(() => mask[use](json)))));
  if (inTurn) return inTurn;
  for (;;) {
    // A wait for the others is better than an answer that is lost for want of a thread.
    const answer = await queue.thread(() => threads(() => onThread(mask, use, json))).catch(() => undefined);
    if (!answer) return mask[use](json);
    if (answer.refusal) throw new UncheckedError(answer.refusal);
    // Another message may have given one of its stand-ins another meaning meanwhile.
    if ([...answer.originals].some(([masked, text]) => (mask.originals.get(masked) ?? text) !== text)) continue;
    for (const [masked, text] of answer.originals) mask.originals.set(masked, text);
    return answer.bytes ? Json.checked(bufferOf(answer.bytes)) : json;
  }
}

async function inSlice(work: () => Json): Promise<Json | undefined> {
  if (stepsInTurn === 0 || stepsInTurn > SLICE_STEPS / 4) {
    await nextTurn();
    stepsInTurn = 0;
  }
  const { value, steps } = withinSteps(SLICE_STEPS, work);
  stepsInTurn += steps;
  return value;
}

async function onThread({ secrets, serverNames, originals }: JsonMask, use: MaskUse, json: Json): Promise<MaskAnswer> {
  const job: MaskJob = { use, bytes: await sendable(json.parts()), secrets, serverNames, originals };
  // Its output is its own, so that nothing can reach the protocol's stdout.
  const worker = startWorker("pool/mask.worker.ts", { env: {}, stdout: true, stderr: true });
  try {
    return await new Promise((resolve, reject) => {
      worker.on("message", resolve).on("error", reject).on("exit", reject);
      worker.postMessage(job, movable(job.bytes));
    });
  } finally {
    await worker.terminate();
  }
}
