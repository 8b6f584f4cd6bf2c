import { isUtf8 } from "node:buffer";
import type { Readable, Writable } from "node:stream";
import type { Backpressure } from "./backpressure.ts";
import { Json, type Output } from "./json.ts";
import { EarlyScan, HUGE_BYTES, OPEN_ARRAY, OPEN_OBJECT, skipSpace } from "./scan.ts";
import { reportedToGc, sharedBuffer } from "./shared.ts";

export const MAX_MESSAGE_BYTES = 256 * 1024 * 1024;
export const TOO_LARGE = `larger than the limit of ${MAX_MESSAGE_BYTES / 1024 / 1024} MB`;
const NEWLINE = 0x0a;
const BOM: Buffer = Buffer.from("\uFEFF");
const EDGE_BYTES = 300;
/** After a chunk with more lines than this, a reader lets the others have a turn. */
const FLOOD_LINES = 300;

export interface MessageSink {
  /** Says when reading must wait, because the messages are not being taken further. */
  readonly backpressure?: Backpressure | undefined;
  message(message: Json): void;
  /** A line that is no message. `edges` is its start and end, which is where an id would be. */
  unreadable(cause: string, edges: string): void;
}

/** Feeds the sink one JSON message for each line. Under back-pressure it reads `graceLines` more, then waits. */
export function readLines(stream: Readable, sink: MessageSink, graceLines = 0): void {
  const splitter = new LineSplitter(sink);
  let linesPastCongestion = 0;
  stream.on("data", (chunk: Buffer) => {
    const lines = splitter.push(chunk);
    const { backpressure } = sink;
    linesPastCongestion = backpressure?.isCongested ? linesPastCongestion + lines : 0;
    if (backpressure?.isCongested && linesPastCongestion >= graceLines) {
      backpressure.pauseIfCongested(stream);
    } else if (lines > FLOOD_LINES) {
      stream.pause();
      setImmediate(() => stream.resume());
    }
  });
  stream.on("end", () => splitter.push(Buffer.of(NEWLINE)));
}

/** The bytes of one message, as they arrive. Of one that is past the limit, it keeps only the edges. */
export class Arrival {
  size = 0;
  private pieces: Buffer[] = [];
  /** A huge message is copied piece by piece, into room that takes no memory until it is written. */
  private huge: { room: Buffer; scan: EarlyScan; validTo: number } | undefined;

  constructor(private readonly limit: number = MAX_MESSAGE_BYTES) {}

  add(piece: Buffer): void {
    const before = this.size;
    this.size += piece.length;
    if (this.size > this.limit) {
      if (this.huge)
        this.pieces = [this.huge.room.subarray(0, EDGE_BYTES), this.huge.room.subarray(before - EDGE_BYTES, before)];
      this.huge = undefined;
      this.pieces.push(piece);
      const start = Buffer.concat(this.pieces.slice(0, EDGE_BYTES)).subarray(0, EDGE_BYTES);
      const end = Buffer.concat(this.pieces.slice(-EDGE_BYTES)).subarray(-EDGE_BYTES - 1);
      this.pieces = [start, end];
    } else if (this.size < HUGE_BYTES) {
      this.pieces.push(piece);
    } else {
      this.huge ??= { room: sharedBuffer(this.limit), scan: new EarlyScan(), validTo: 0 };
      const { room, scan, validTo } = this.huge;
      let at = 0;
      for (const earlier of this.pieces.splice(0)) at += earlier.copy(room, at);
      piece.copy(room, before);
      if (validTo === 0 && room.subarray(0, 3).equals(BOM)) room.fill(" ", 0, 3);
      this.huge.validTo = this.mend(room, validTo);
      scan.advance(room.subarray(0, this.size));
    }
  }

  /** Replaces what is not UTF-8, up to the last character, which may be incomplete. Returns where that starts. */
  private mend(room: Buffer, from: number): number {
    let to = this.size - 1;
    while (to > Math.max(from, this.size - 4) && ((room[to] as number) & 0xc0) === 0x80) to--;
    if (isUtf8(room.subarray(from, to))) return to;
    const mended = Buffer.from(room.toString("utf8", from, to));
    const added = mended.length - (to - from);
    if (this.size + added > this.limit) return to;
    room.copyWithin(to + added, to, this.size).set(mended, from);
    this.size += added;
    return to + added;
  }

  /** Gives the message, and makes way for the next. */
  take(): Buffer {
    const { pieces, huge, size } = this;
    this.pieces = [];
    this.huge = undefined;
    this.size = 0;
    if (!huge) return pieces.length === 1 ? (pieces[0] as Buffer) : Buffer.concat(pieces);
    const message = reportedToGc(huge.room.subarray(0, size));
    huge.scan.finish(message);
    return message;
  }
}

export class LineSplitter {
  private readonly line: Arrival;

  constructor(
    private readonly sink: MessageSink,
    private readonly limit: number = MAX_MESSAGE_BYTES,
  ) {
    this.line = new Arrival(limit);
  }

  /** Returns the number of lines that the chunk completed. */
  push(chunk: Buffer): number {
    let lines = 0;
    let start = 0;
    while (start < chunk.length) {
      const end = chunk.indexOf(NEWLINE, start);
      this.line.add(chunk.subarray(start, end < 0 ? chunk.length : end));
      if (end < 0) break;
      this.finishLine();
      start = end + 1;
      lines++;
    }
    return lines;
  }

  private finishLine(): void {
    const { size } = this.line;
    const line = this.line.take();
    if (size > this.limit) this.sink.unreadable(TOO_LARGE, edgesOf(line));
    else deliver(line, this.sink);
  }
}

/** Hands the sink what one line, or one HTTP body or event, holds. */
export function deliver(line: Buffer, sink: MessageSink): void {
  const start = skipSpace(line, line[0] === BOM[0] && line.subarray(0, 3).equals(BOM) ? 3 : 0);
  if (start === line.length) return;
  // Floods of log lines are turned away here, before they cost an exception each.
  if (line[start] !== OPEN_OBJECT && line[start] !== OPEN_ARRAY) {
    sink.unreadable("not a JSON object", edgesOf(line));
    return;
  }
  let message: Json;
  try {
    const bytes = line[0] === BOM[0] ? line.subarray(start) : line;
    // Bytes are passed on as they came, and a strict reader would drop the connection for one that is not UTF-8.
    message = Json.parse(isUtf8(bytes) ? bytes : bytes.toString());
  } catch (error) {
    sink.unreadable(`not valid JSON (${(error as Error).message})`, edgesOf(line));
    return;
  }
  sink.message(message);
}

/** Cut between words, because half a secret would get past the masking. */
export function edgesOf(line: Buffer): string {
  if (line.length <= 2 * EDGE_BYTES) return line.toString();
  const start = line.toString("utf8", 0, EDGE_BYTES).replace(/[^\s"]*$/, "");
  const end = line.toString("utf8", line.length - EDGE_BYTES).replace(/^[^\s"]*/, "");
  return `${start}…${end}`;
}

/** Writes one message a line. Messages of the same tick share a system call. */
export class LineWriter {
  private output: Output | undefined;

  constructor(
    private readonly stream: Writable,
    private readonly flushed?: () => void,
  ) {}

  write(message: Json): void {
    if (!this.output) {
      this.output = { parts: [], text: "" };
      process.nextTick(this.flush);
    }
    message.writeTo(this.output);
    this.output.text += "\n";
  }

  readonly flush = (): void => {
    const { output, stream } = this;
    this.output = undefined;
    if (!output || !stream.writable) return;
    for (const part of output.parts) stream.write(part);
    stream.write(output.text);
    this.flushed?.();
  };
}
