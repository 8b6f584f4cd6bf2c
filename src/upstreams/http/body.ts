import type { IncomingMessage } from "node:http";
import type { Backpressure } from "../../wire/backpressure.ts";
import { Arrival, MAX_MESSAGE_BYTES, TOO_LARGE } from "../../wire/lines.ts";
import { type EventHandlers, EventParser } from "./events.ts";

/** After this much, the others get a turn. Node would read megabytes from a fast server in one. */
const TURN_BYTES = 256 * 1024;

export function isEventStream(response: IncomingMessage): boolean {
  return /text\/event-stream/i.test(response.headers["content-type"] ?? "");
}

/** Resolves when the stream ends, and rejects if it breaks or an event is too large. */
export async function readEvents(
  response: IncomingMessage,
  backpressure: Backpressure | undefined,
  handlers: EventHandlers,
): Promise<void> {
  const parser = new EventParser(handlers);
  await readChunks(response, backpressure, (chunk) => {
    parser.push(chunk);
    return parser.size;
  });
  parser.end();
}

/** A body may be indented, and the host's transport needs one line. In JSON, a line break is only space. */
export async function readBody(response: IncomingMessage, backpressure?: Backpressure): Promise<Buffer> {
  const body = new Arrival();
  await readChunks(response, backpressure, (chunk) => {
    for (const lineBreak of [0x0a, 0x0d]) {
      for (let at = chunk.indexOf(lineBreak); at >= 0; at = chunk.indexOf(lineBreak, at + 1)) chunk[at] = 0x20;
    }
    body.add(chunk);
    return body.size;
  });
  return body.take();
}

export class TooLargeError extends Error {}

/** `take` returns the size of the message so far. */
async function readChunks(
  response: IncomingMessage,
  backpressure: Backpressure | undefined,
  take: (chunk: Buffer) => number,
): Promise<void> {
  const body = response.headers["content-encoding"]
    ? await (await import("./decompress.ts")).decompressed(response)
    : response;
  return new Promise((resolve, reject) => {
    const broke = (error?: Error | null): void =>
      reject(new Error(`the connection broke${error ? `: ${error.message}` : ""}`));
    if (body.destroyed) return broke(body.errored);
    let inThisTurn = 0;
    body.on("data", (chunk: Buffer) => {
      if (take(chunk) > MAX_MESSAGE_BYTES) {
        reject(new TooLargeError(`its reply is ${TOO_LARGE}`));
        body.destroy();
      }
      inThisTurn += chunk.length;
      if (backpressure?.isCongested) backpressure.pauseIfCongested(body);
      else if (inThisTurn > TURN_BYTES) {
        inThisTurn = 0;
        body.pause();
        setImmediate(() => body.resume());
      }
    });
    body.on("end", resolve);
    body.on("error", broke);
    body.on("close", () => broke());
  });
}
