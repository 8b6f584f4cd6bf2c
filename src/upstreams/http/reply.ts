import type { IncomingMessage } from "node:http";
import type { Json } from "../../wire/json.ts";
import { deliver, edgesOf, type MessageSink } from "../../wire/lines.ts";
import { isEventStream, readBody } from "./body.ts";
import { OldTransportError, plainRefusal } from "./failure.ts";
import type { StreamableRequests } from "./requests.ts";
import { type EventSink, follow } from "./streams.ts";

export const LINGER_MS = 1000;

/**
 * Passes on all that comes before the reply to a request, and returns that reply.
 * Returns nothing if the response only acknowledges the request.
 */
export function awaitReply(
  requests: StreamableRequests,
  response: IncomingMessage,
  request: Json,
  { backpressure, message: passOn }: Omit<MessageSink, "unreadable">,
  signal: AbortSignal,
): Promise<Json | undefined> {
  const id = request.get("id");
  return new Promise((resolve, reject) => {
    let answered = false;
    let problem: string | undefined;
    const sink: EventSink = {
      backpressure,
      message: (message) => {
        if (message.kind === "array") return message.items().forEach(sink.message);
        if (!isReplyTo(id, message)) {
          // It may be a proxy's error, or the reply to another request.
          if (message.get("error") ?? message.get("result"))
            problem = `its reply is not for this request: ${edgesOf(message.bytes)}`;
          return passOn(message);
        }
        answered = true;
        resolve(message.with({ jsonrpc: "2.0", id }));
        // A server that leaves the stream open would otherwise cost a socket for each call.
        if (!response.complete) setTimeout(() => response.complete || response.destroy(), LINGER_MS).unref();
      },
      unreadable: (cause, edges) => {
        // A 202 may come with any words, such as "Accepted".
        if (response.statusCode !== 202) problem = `its reply is ${cause}: ${edges}`;
      },
      endpoint: () => {
        if (requests.version) return;
        reject(new OldTransportError('it speaks HTTP+SSE, so its "transport" is "sse"'));
        response.destroy();
      },
    };
    const reading = isEventStream(response)
      ? follow(requests, response, sink, signal, () => answered)
      : readBody(response, backpressure).then((body) => {
          const refusal = plainRefusal(body);
          return refusal ? sink.message(refusal) : deliver(body, sink);
        });
    reading.then(() => (answered || !problem ? resolve(undefined) : reject(new Error(problem))), reject);
  });
}

/** A reply whose id cannot be one of ours, such as null or "server-error", is about the one request in its POST. */
function isReplyTo(id: Json | undefined, message: Json): boolean {
  if (message.get("method")) return false;
  const theirs = `${message.get("id")?.value}`;
  if (/^\d+$/.test(theirs)) return theirs === id?.text;
  return Boolean(message.get("jsonrpc") && (message.get("error") ?? message.get("result")));
}
