// Lists that are read in place, so that loading one parses nothing. The bytes are the number of items, the offset at
// which each starts and the last one ends, and then the items.

const INT = Uint32Array.BYTES_PER_ELEMENT;

export class ByteList {
  readonly length: number;
  readonly bytes: Buffer;
  readonly offsets: Uint32Array;

  /** Takes what `packTexts` or `packParts` made, at an address that is a multiple of four. Throws if it was cut. */
  constructor(bytes: Buffer) {
    this.length = new Uint32Array(bytes.buffer, bytes.byteOffset, 1)[0] as number;
    this.bytes = bytes;
    this.offsets = new Uint32Array(bytes.buffer, bytes.byteOffset + INT, this.length + 1);
    if (this.offsets[this.length] !== bytes.length) throw new RangeError("The list is damaged.");
  }

  text(at: number): string {
    return this.bytes.toString("utf8", this.offsets[at], this.offsets[at + 1]);
  }

  texts(): string[] {
    return Array.from({ length: this.length }, (_, at) => this.text(at));
  }

  /** One of the parts that were given to `packParts`. */
  part(at: number): Buffer {
    const start = aligned(this.offsets[at] as number);
    return this.bytes.subarray(start, this.offsets[at + 1]);
  }

  ints(at: number): Uint32Array {
    const start = aligned(this.offsets[at] as number);
    return new Uint32Array(
      this.bytes.buffer,
      this.bytes.byteOffset + start,
      ((this.offsets[at + 1] as number) - start) / INT,
    );
  }
}

export function packTexts(texts: readonly string[]): Buffer {
  const list = allocate(texts.length, (start, at) => start + Buffer.byteLength(texts[at] as string));
  for (let at = 0; at < texts.length; at++) list.bytes.write(texts[at] as string, list.offsets[at] as number);
  return list.bytes;
}

/** Each part starts at a multiple of four, so it can be integers or another list. */
export function packParts(parts: readonly (Buffer | Uint32Array)[]): Buffer {
  const list = allocate(parts.length, (start, at) => aligned(start) + (parts[at] as Buffer).byteLength);
  for (const [at, { buffer, byteOffset, byteLength }] of parts.entries()) {
    list.part(at).set(new Uint8Array(buffer, byteOffset, byteLength));
  }
  return list.bytes;
}

function allocate(length: number, endOf: (start: number, at: number) => number): ByteList {
  const head = new Uint32Array(length + 2);
  head.set([length, head.byteLength]);
  for (let at = 0; at < length; at++) head[at + 2] = endOf(head[at + 1] as number, at);
  const bytes = Buffer.alloc(head[length + 1] as number);
  bytes.set(new Uint8Array(head.buffer));
  return new ByteList(bytes);
}

function aligned(offset: number): number {
  return Math.ceil(offset / INT) * INT;
}
