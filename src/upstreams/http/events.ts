// Server-sent events, read as bytes, so that a large one is checked while it arrives and never becomes a string.

import { Arrival, MAX_MESSAGE_BYTES } from "../../wire/lines.ts";

export interface ServerEvent {
  type: string;
  id: string | undefined;
  /** Its lines are joined by spaces, which in JSON mean the same as line breaks. */
  data: Buffer;
}

export interface EventHandlers {
  event(event: ServerEvent): void;
  retry?(ms: number): void;
}

const [LF, CR, SPACE, COLON] = [0x0a, 0x0d, 0x20, 0x3a];
const ONE_SPACE: Buffer = Buffer.of(SPACE);
const BOM_IN_LATIN1 = "\xef\xbb\xbf";
/** No name that counts is longer. */
const MAX_NAME_CHARS = 12;

/** Cuts a stream into events. It writes over the chunks that it is given. */
export class EventParser {
  private readonly data = new Arrival();
  /** The value of a field other than `data`. */
  private readonly value = new Arrival();
  private name = "";
  private place: "name" | "after colon" | "value" = "name";
  private isAfterCr = false;
  private hasData = false;
  private type = "";
  private id: string | undefined;

  constructor(private readonly handlers: EventHandlers) {}

  /** How many bytes it holds of an event that is not yet whole. */
  get size(): number {
    return this.data.size + this.value.size;
  }

  push(chunk: Buffer): void {
    // An event's lines are moved together within the chunk, since it may have millions of them.
    let [from, to] = [0, 0];
    const flush = (): void => {
      if (to > from) this.data.add(chunk.subarray(from, to));
      from = to;
    };
    const find = (byte: number, start: number): number => (chunk.indexOf(byte, start) + 1 || chunk.length + 1) - 1;
    let [nextLf, nextCr] = [-1, -1];
    for (let at = 0; at < chunk.length; at++) {
      const byte = chunk[at] as number;
      const isSecondHalf = this.isAfterCr && byte === LF;
      this.isAfterCr = byte === CR;
      if (isSecondHalf) continue;
      const endsLine = byte === LF || byte === CR;
      if (this.place === "name") {
        if (endsLine && this.name === "") {
          flush();
          // The reader gives up on an event that is too large, of which only the edges are left.
          if (this.size > MAX_MESSAGE_BYTES) return;
          this.endEvent();
          continue;
        }
        if (!endsLine && byte !== COLON) {
          if (this.name.length < MAX_NAME_CHARS) this.name += String.fromCharCode(byte);
          if (this.name === BOM_IN_LATIN1) this.name = "";
          continue;
        }
        this.place = "after colon";
        if (this.name === "data" && this.hasData) {
          if (to > from) chunk[to++] = SPACE;
          else this.data.add(ONE_SPACE);
        }
        this.hasData ||= this.name === "data";
        if (!endsLine) continue;
      }
      if (endsLine) {
        this.endField();
        continue;
      }
      const isPadding = this.place === "after colon" && byte === SPACE;
      this.place = "value";
      if (isPadding) continue;
      if (nextLf < at) nextLf = find(LF, at);
      if (nextCr < at) nextCr = find(CR, at);
      const end = Math.min(nextLf, nextCr);
      if (this.name === "data") {
        if (to === from) from = to = at;
        if (to < at) chunk.copyWithin(to, at, end);
        to += end - at;
      } else if (this.name !== "") this.value.add(Buffer.from(chunk.subarray(at, end)));
      at = end - 1;
    }
    flush();
  }

  /** Some servers leave out the empty line after their last event. */
  end(): void {
    if (this.place !== "name") this.endField();
    // An event that the end cut short must come again if the stream is resumed.
    this.id = undefined;
    this.endEvent();
  }

  private endField(): void {
    const { name } = this;
    this.name = "";
    this.place = "name";
    if (name === "data") return;
    const value = this.value.take().toString();
    if (name === "event") this.type = value;
    else if (name === "id" && !value.includes("\0")) this.id = value;
    else if (name === "retry" && /^\d+$/.test(value)) this.handlers.retry?.(Number(value));
  }

  private endEvent(): void {
    const { type, id, hasData } = this;
    this.type = "";
    this.id = undefined;
    this.hasData = false;
    // An id alone says where to take the stream up again.
    if (hasData || id !== undefined) this.handlers.event({ type: type || "message", id, data: this.data.take() });
  }
}
