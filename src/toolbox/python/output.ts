/** How much of each end of an output is kept. */
const EDGE_BYTES = 512 * 1024;
const NOTHING: Buffer = Buffer.alloc(0);

/** Collects one of Python's streams in bounded memory, and takes out the marks that the bridge puts in it. */
export class Output {
  /** The head, then the tail, which moves up when there is no more room. */
  private readonly kept = Buffer.allocUnsafe(3 * EDGE_BYTES);
  private length = 0;
  private size = 0;
  /** The last bytes, which may be the start of a mark. */
  private pending: Buffer = NOTHING;

  constructor(
    private readonly mark: string,
    private readonly onMark: () => void,
  ) {}

  push(chunk: Buffer): void {
    let unread = Buffer.concat([this.pending, chunk]);
    this.pending = NOTHING;
    for (let at = unread.indexOf(this.mark); at >= 0; at = unread.indexOf(this.mark)) {
      this.keep(unread.subarray(0, at));
      unread = unread.subarray(at + this.mark.length);
      this.onMark();
    }
    const certain = Math.max(0, unread.length - this.mark.length + 1);
    this.keep(unread.subarray(0, certain));
    this.pending = unread.subarray(certain);
  }

  /** What came since it was last taken. Once the stream has ended, no mark can be on its way. */
  take(hasEnded = false): string {
    if (hasEnded) {
      this.keep(this.pending);
      this.pending = NOTHING;
    }
    const { kept, length, size } = this;
    this.length = this.size = 0;
    if (size <= 2 * EDGE_BYTES) return `${kept.subarray(0, length)}`;
    const [head, tail] = [kept.subarray(0, EDGE_BYTES), kept.subarray(length - EDGE_BYTES, length)];
    return `${head}\n[${size - 2 * EDGE_BYTES} bytes left out]\n${tail}`;
  }

  private keep(bytes: Buffer): void {
    const { kept } = this;
    this.size += bytes.length;
    for (let at = 0; at < bytes.length; ) {
      if (this.length === kept.length) this.length = EDGE_BYTES + kept.copy(kept, EDGE_BYTES, 2 * EDGE_BYTES);
      const copied = bytes.copy(kept, this.length, at);
      this.length += copied;
      at += copied;
    }
  }
}
