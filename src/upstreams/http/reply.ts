import type { IncomingMessage } from "node:http";
import type { Json } from "../../wire/json.ts";
import type { MessageSink } from "../../wire/lines.ts";
import { deliverBody, isEventStream, readBody } from "./body.ts";
import type { StreamableRequests } from "./requests.ts";
import { follow } from "./streams.ts";

const LINGER_MS = 1000;

/** Passes on all that comes before the reply to request `id`, and returns that reply. */
export function awaitReply(
  requests: StreamableRequests,
  response: IncomingMessage,
  id: string | undefined,
  { backpressure, message: passOn }: Omit<MessageSink, "unreadable">,
  signal: AbortSignal,
): Promise<Json> {
  return new Promise((resolve, reject) => {
    let answered = false;
    let problem = `it answered HTTP ${response.statusCode} without a reply`;
    const sink: MessageSink = {
      backpressure,
      message: (message) => {
        if (message.kind === "array") return message.items().forEach(sink.message);
        const theirs = message.get("id");
        // An error with no id can only be about the one request that this POST carried.
        const isOurs =
          theirs && theirs.kind !== "null" ? `${theirs.value}` === id : message.get("error") && message.get("jsonrpc");
        if (!isOurs || message.get("method")) return passOn(message);
        answered = true;
        resolve(message.with({ jsonrpc: "2.0", id: Number(id) }));
        // A server that leaves the stream open would otherwise cost a socket for each call.
        if (!response.complete) setTimeout(() => response.complete || response.destroy(), LINGER_MS).unref();
      },
      unreadable: (cause, edges) => {
        problem = `its reply is ${cause}: ${edges}`;
      },
    };
    const reading = isEventStream(response)
      ? follow(requests, response, sink, signal, () => answered)
      : readBody(response, backpressure).then((body) => deliverBody(body, sink));
    reading.then(() => answered || reject(new Error(problem)), reject);
  });
}
