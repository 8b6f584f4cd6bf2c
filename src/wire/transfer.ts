import { setImmediate } from "node:timers/promises";
import { Json } from "./json.ts";
import { reportedToGc } from "./shared.ts";

const STEP_BYTES = 2 * 1024 * 1024;

/** A value for another thread: its bytes, or those of each member if the gateway has put it together. */
export type Packed = Uint8Array | Map<string, Uint8Array>;

export async function packed(json: Json): Promise<Packed> {
  const parts = json.parts().filter(({ length }) => length > 0);
  if (parts.length === 1 || json.kind !== "object") return sendable(parts);
  const members = new Map<string, Uint8Array>();
  for (const [key, member] of json.members()) members.set(key, await sendable(member.parts()));
  return members;
}

export function unpacked(sent: Packed): Json {
  if (!(sent instanceof Map)) return Json.checked(bufferOf(sent));
  return Json.object(Object.fromEntries(Array.from(sent, ([key, bytes]) => [key, unpacked(bytes)])));
}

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
export function movable(bytes: Packed | undefined): ArrayBuffer[] {
  if (bytes instanceof Map) return [...bytes.values()].flatMap(movable);
  return bytes && bytes.length > Buffer.poolSize && !(bytes.buffer instanceof SharedArrayBuffer) ? [bytes.buffer] : [];
}

/** A buffer arrives from another thread as a plain array of bytes. */
export function bufferOf(bytes: Uint8Array): Buffer {
  const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  return bytes.buffer instanceof SharedArrayBuffer ? reportedToGc(buffer) : buffer;
}
