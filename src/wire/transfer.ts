import { setImmediate } from "node:timers/promises";

const STEP_BYTES = 2 * 1024 * 1024;

/** Bytes that another thread can be given: shared ones as they are, and else a copy, made in steps between other work. */
export async function sendable(parts: (string | Uint8Array)[]): Promise<Uint8Array> {
  const buffers = parts
    .filter(({ length }) => length > 0)
    .map((part) => (typeof part === "string" ? Buffer.from(part) : part));
  if (buffers.length === 1 && buffers[0]?.buffer instanceof SharedArrayBuffer) return buffers[0];
  const copy = Buffer.allocUnsafeSlow(buffers.reduce((sum, { length }) => sum + length, 0));
  let at = 0;
  for (const buffer of buffers) {
    for (let from = 0; from < buffer.length; from += STEP_BYTES) {
      if (from > 0) await setImmediate();
      copy.set(buffer.subarray(from, from + STEP_BYTES), at + from);
    }
    at += buffer.length;
  }
  return copy;
}

/** What to move with a message that holds these bytes. Small buffers share their memory, and so are copied. */
export function movable(bytes: Uint8Array | undefined): ArrayBuffer[] {
  return bytes && bytes.length > Buffer.poolSize && !(bytes.buffer instanceof SharedArrayBuffer) ? [bytes.buffer] : [];
}

/** A buffer arrives from another thread as a plain array of bytes. */
export function bufferOf(bytes: Uint8Array): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}
