const standIns = new WeakMap<ArrayBufferLike, Buffer>();

/** Memory that another thread can read without a copy. It takes none until it is written. */
export function sharedBuffer(size: number): Buffer {
  return Buffer.from(new SharedArrayBuffer(size));
}

/**
 * The garbage collector doesn't count shared memory, and would let it pile up. So the part that is in use is tied to
 * an ordinary buffer of its size, which it does count and which is never written.
 */
export function reportedToGc(shared: Buffer): Buffer {
  standIns.set(shared.buffer, Buffer.allocUnsafeSlow(shared.length));
  return shared;
}
