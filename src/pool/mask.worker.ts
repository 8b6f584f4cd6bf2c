// The thread that masks one large message.

import { parentPort } from "node:worker_threads";
import { Json } from "../wire/json.ts";
import { bufferOf, movable } from "../wire/transfer.ts";
import { JsonMask } from "./mask-json.ts";
import type { MaskAnswer, MaskJob } from "./mask-thread.ts";

parentPort?.once("message", ({ use, bytes, secrets, serverNames, originals }: MaskJob) => {
  const json = Json.checked(bufferOf(bytes));
  const masked = new JsonMask(secrets, serverNames, originals)[use](json);
  const answer: MaskAnswer = { bytes: masked === json ? undefined : masked.bytes, originals };
  parentPort?.postMessage(answer, movable(answer.bytes));
});
