import type { IncomingMessage } from "node:http";
import { createParser, type ParserCallbacks } from "eventsource-parser";
import type { Backpressure } from "../../wire/backpressure.ts";
import { Arrival, deliver, MAX_MESSAGE_BYTES, type MessageSink, TOO_LARGE } from "../../wire/lines.ts";

export function isEventStream(response: IncomingMessage): boolean {
  return /^text\/event-stream/i.test(response.headers["content-type"] ?? "");
}

/** Resolves when the stream ends, and rejects if it breaks or an event is too large. */
export function readEvents(
  response: IncomingMessage,
  backpressure: Backpressure | undefined,
  callbacks: ParserCallbacks,
): Promise<void> {
  let size = 0;
  const parser = createParser({
    ...callbacks,
    onEvent(event) {
      size = 0;
      callbacks.onEvent?.(event);
    },
    onComment() {
      size = 0;
    },
  });
  return readChunks<string>(response.setEncoding("utf8"), backpressure, (chunk) => {
    size += chunk.length;
    if (size <= MAX_MESSAGE_BYTES) parser.feed(chunk);
    return size;
  });
}

export async function readBody(response: IncomingMessage, backpressure?: Backpressure): Promise<Buffer> {
  const body = new Arrival();
  await readChunks<Buffer>(response, backpressure, (chunk) => {
    body.add(chunk);
    return body.size;
  });
  return body.take();
}

/** HTTP bodies may be pretty-printed, and the host's transport needs one line. In JSON, a line break is only space. */
export function deliverBody(body: Buffer, sink: MessageSink): void {
  for (const lineBreak of [0x0a, 0x0d]) {
    for (let at = body.indexOf(lineBreak); at >= 0; at = body.indexOf(lineBreak, at + 1)) body[at] = 0x20;
  }
  deliver(body, sink);
}

export class TooLargeError extends Error {}

/** `take` returns the size of the message so far. */
function readChunks<Chunk>(
  response: IncomingMessage,
  backpressure: Backpressure | undefined,
  take: (chunk: Chunk) => number,
): Promise<void> {
  return new Promise((resolve, reject) => {
    response.on("data", (chunk: Chunk) => {
      if (take(chunk) > MAX_MESSAGE_BYTES) {
        reject(new TooLargeError(`its reply is ${TOO_LARGE}`));
        response.destroy();
      }
      backpressure?.pauseIfCongested(response);
    });
    response.on("end", resolve);
    response.on("error", (error) => reject(new Error(`the connection broke: ${error.message}`)));
    response.on("close", () => reject(new Error("the connection broke")));
  });
}
