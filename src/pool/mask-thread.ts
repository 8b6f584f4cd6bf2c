import pLimit from "p-limit";
import { startWorker } from "../config/worker.ts";
import { OvertimeError, withinTime } from "../time/time-box.ts";
import { Json } from "../wire/json.ts";
import { bufferOf, movable, sendable } from "../wire/transfer.ts";
import type { JsonMask, MaskUse } from "./mask-json.ts";

export interface MaskJob extends Pick<JsonMask, "secrets" | "serverNames" | "originals"> {
  use: MaskUse;
  bytes: Uint8Array;
}

export interface MaskAnswer extends Pick<JsonMask, "originals"> {
  /** Missing if the message holds no secret. */
  bytes: Uint8Array | undefined;
}

/** Up to here, masking usually takes less time than starting a thread. */
const INLINE_BYTES = 512 * 1024;
const INLINE_MS = 45;

const threads = pLimit(4);

/** Masks a large message: here if that is quick, and else on a thread of its own, so that it holds up nobody. */
export async function maskLarge(mask: JsonMask, use: MaskUse, json: Json): Promise<Json> {
  try {
    if (json.size <= INLINE_BYTES) return withinTime(INLINE_MS, () => mask[use](json));
  } catch (error) {
    if (!(error instanceof OvertimeError)) throw error;
  }
  for (;;) {
    // A wait for the others is better than an answer that is lost for want of a thread.
    const answer = await threads(() => onThread(mask, use, json)).catch(() => undefined);
    if (!answer) return mask[use](json);
    // Another message may have given one of its stand-ins another meaning meanwhile.
    if ([...answer.originals].some(([masked, text]) => (mask.originals.get(masked) ?? text) !== text)) continue;
    for (const [masked, text] of answer.originals) mask.originals.set(masked, text);
    return answer.bytes ? Json.checked(bufferOf(answer.bytes)) : json;
  }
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
