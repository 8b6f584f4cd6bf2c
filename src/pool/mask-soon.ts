import { SLICE_STEPS, withinSteps } from "../config/mask-effort.ts";
import { now } from "../time/wait.ts";
import { Json } from "../wire/json.ts";
import type { JsonMask, MaskUse } from "./mask-json.ts";

/** Enough for an ordinary notification, so that a flood of those is never queued. */
const MIN_STEPS = 2000;
const STEPS_PER_MS = 10_000;
/** A server that notifies faster than it can be masked loses what goes beyond this, so that memory is bounded. */
const MAX_WAITING_BYTES = 64 * 1024 * 1024;
const BYTES_PER_WAIT = 1024;

/** Messages that arrive together share one slice, which grows back while the main thread does something else. */
let credit: number = SLICE_STEPS;
let lastUsed = 0;

/** Masks a message at once if that holds up nobody, and else later. */
export function maskSoon(mask: JsonMask, use: MaskUse, json: Json): Json | Promise<Json> {
  if (mask.secrets.size === 0) return json;
  let mayFitSlice = json.size < SLICE_STEPS;
  if (mayFitSlice) {
    credit = Math.min(SLICE_STEPS, credit + (now() - lastUsed) * STEPS_PER_MS);
    try {
      const { value, steps } = withinSteps(Math.max(MIN_STEPS, credit), () => mask[use](json));
      credit = Math.max(0, credit - steps);
      if (value) return value;
      mayFitSlice = steps < SLICE_STEPS;
    } catch (error) {
      return Promise.reject(error);
    } finally {
      lastUsed = now();
    }
  }
  return import("./mask-thread.ts").then(({ maskLater }) => maskLater(mask, use, json, mayFitSlice));
}

/** Passes notifications on in the order in which they came, however long each takes to mask. */
export class MaskedQueue {
  /** Set while one is being masked. */
  backlog: Promise<void> | undefined;
  private waitingBytes = 0;

  add(params: Json, mask: (params: Json) => Json | Promise<Json>, pass: (masked: Json) => void): void {
    if (this.waitingBytes > MAX_WAITING_BYTES) return;
    const masked = mask(params);
    if (masked instanceof Json && !this.backlog) {
      pass(masked);
      return;
    }
    const size = params.size + BYTES_PER_WAIT;
    this.waitingBytes += size;
    const backlog = Promise.allSettled([masked, this.backlog]).then(([outcome]) => {
      this.waitingBytes -= size;
      if (this.backlog === backlog) this.backlog = undefined;
      if (outcome.status === "fulfilled") pass(outcome.value);
    });
    this.backlog = backlog;
  }
}
