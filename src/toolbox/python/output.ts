/** How much of each end of an output is kept. */
const EDGE_BYTES = 32 * 1024;
const NOTHING: Buffer = Buffer.alloc(0);

/** Collects one of Python's streams in bounded memory, and takes out the marks that the bridge puts in it. */
export class Output {
  private head: Buffer = NOTHING;
  private tail: Buffer = NOTHING;
  private size = 0;
  /** The last bytes, which may be the start of a mark. */
  private held: Buffer = NOTHING;

  constructor(
    private readonly mark: string,
    private readonly onMark: () => void,
  ) {}

  push(chunk: Buffer): void {
    let rest = Buffer.concat([this.held, chunk]);
    this.held = NOTHING;
    for (let at = rest.indexOf(this.mark); at >= 0; at = rest.indexOf(this.mark)) {
      this.keep(rest.subarray(0, at));
      rest = rest.subarray(at + this.mark.length);
      this.onMark();
    }
    const certain = Math.max(0, rest.length - this.mark.length + 1);
    this.keep(rest.subarray(0, certain));
    this.held = rest.subarray(certain);
  }

  /** What came since it was last taken. Once the stream has ended, no mark can be on its way. */
  take(hasEnded = false): string {
    if (hasEnded) {
      this.keep(this.held);
      this.held = NOTHING;
    }
    const { head, tail } = this;
    const missing = this.size - head.length - tail.length;
    this.head = this.tail = NOTHING;
    this.size = 0;
    return missing > 0 ? `${head}\n[${missing} bytes left out]\n${tail}` : `${Buffer.concat([head, tail])}`;
  }

  private keep(bytes: Buffer): void {
    const room = EDGE_BYTES - this.head.length;
    this.size += bytes.length;
    if (room > 0) this.head = Buffer.concat([this.head, bytes.subarray(0, room)]);
    this.tail = Buffer.concat([this.tail, bytes.subarray(room)]).subarray(-EDGE_BYTES);
  }
}
