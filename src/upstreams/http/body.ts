import type { IncomingMessage } from "node:http";
import { createParser, type ParserCallbacks } from "eventsource-parser";
import type { Backpressure } from "../../wire/backpressure.ts";
import { Arrival, deliver, MAX_MESSAGE_BYTES, type MessageSink, TOO_LARGE } from "../../wire/lines.ts";

export function isEventStream(response: IncomingMessage): boolean {
  return /text\/event-stream/i.test(response.headers["content-type"] ?? "");
}

/** Resolves when the stream ends, and rejects if it breaks or an event is too large. */
export async function readEvents(
  response: IncomingMessage,
  backpressure: Backpressure | undefined,
  callbacks: ParserCallbacks,
): Promise<void> {
  let size = 0;
  let hasEnded = false;
  const decoder = new TextDecoder();
  const parser = createParser({
    ...callbacks,
    onEvent(event) {
      size = 0;
      // An event that the end cut short must come again if the stream is resumed.
      callbacks.onEvent?.(hasEnded ? { ...event, id: undefined } : event);
    },
    onComment() {
      size = 0;
    },
  });
  await readChunks(response, backpressure, (chunk) => {
    size += chunk.length;
    if (size <= MAX_MESSAGE_BYTES) parser.feed(decoder.decode(chunk, { stream: true }));
    return size;
  });
  // Some servers leave out the empty line after their last event.
  hasEnded = true;
  parser.feed("\n\n");
}

export async function readBody(response: IncomingMessage, backpressure?: Backpressure): Promise<Buffer> {
  const body = new Arrival();
  await readChunks(response, backpressure, (chunk) => {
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
    body.on("data", (chunk: Buffer) => {
      if (take(chunk) > MAX_MESSAGE_BYTES) {
        reject(new TooLargeError(`its reply is ${TOO_LARGE}`));
        body.destroy();
      }
      backpressure?.pauseIfCongested(body);
    });
    body.on("end", resolve);
    body.on("error", broke);
    body.on("close", () => broke());
  });
}
