// The thread that masks one message that would hold up the main thread.

import { parentPort } from "node:worker_threads";
import { UncheckedError } from "../config/mask.ts";
import { Json } from "../wire/json.ts";
import { bufferOf, movable } from "../wire/transfer.ts";
import { JsonMask } from "./mask-json.ts";
import type { MaskAnswer, MaskJob } from "./mask-thread.ts";

parentPort?.once("message", ({ use, bytes, secrets, serverNames, originals }: MaskJob) => {
  const json = Json.checked(bufferOf(bytes));
  const answer: MaskAnswer = { originals };
  try {
    const masked = new JsonMask(secrets, serverNames, originals)[use](json);
    if (masked !== json) answer.bytes = masked.bytes;
  } catch (error) {
    if (!(error instanceof UncheckedError)) throw error;
    answer.refusal = error.message;
  }
  parentPort?.postMessage(answer, movable(answer.bytes));
});
