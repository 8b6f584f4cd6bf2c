import type { IncomingMessage } from "node:http";
import { SSEClientTransport } from "@modelcontextprotocol/sdk/client/sse.js";
import type { Json } from "../../wire/json.ts";
import type { Channel, ChannelSink, OpenCall } from "../client/channel.ts";
import { SessionLostError } from "../upstream.ts";
import { Authorization, type Endpoint } from "./authorization.ts";
import { deliverBody, isEventStream, readEvents } from "./body.ts";
import { type Failure, failureOf, type Tap, tappedFetch } from "./tap.ts";

/** The HTTP+SSE transport of revision 2024-11-05: one stream brings every message, and POSTs get no reply. */
export class SseChannel implements Channel {
  private readonly transport: SSEClientTransport;
  /** The taps of the POSTs under way, by the text of the stand-in message that the SDK was given. */
  private readonly posts = new Map<unknown, Tap>();
  /** Requests that would be sent again if their reply refuses the token, by id. */
  private readonly awaited = new Map<string, (reply: Json) => void>();
  private readonly ready: Promise<void>;
  private lastPost = 0;

  constructor(
    private readonly endpoint: Endpoint,
    private readonly sink: ChannelSink,
  ) {
    let fail: (error: unknown) => void;
    const stream = (): Tap => ({
      authorization: new Authorization(endpoint),
      take: (response) => this.read(response, fail),
    });
    const fetch = tappedFetch((init) => this.posts.get(init.body) ?? stream());
    this.transport = new SSEClientTransport(endpoint.url, {
      fetch,
      // The SDK would keep only the text of a failure, and its kind matters.
      eventSourceInit: {
        fetch: (url, init) =>
          fetch(url, init).catch((error) => {
            fail(error);
            throw error;
          }),
      },
    });
    this.ready = new Promise((resolve, reject) => {
      fail = reject;
      this.transport.start().then(resolve, reject);
    });
    // The first message to be sent reports a failure.
    this.ready.catch(() => {});
  }

  agreed(version: string): void {
    this.transport.setProtocolVersion(version);
  }

  async send(message: Json, call?: OpenCall): Promise<void> {
    await this.ready;
    const authorization = new Authorization(this.endpoint);
    const id = call && message.get("id")?.text;
    if (!call || !id) return this.post(message, authorization);
    const replied = new Promise<Json>((resolve, reject) => {
      this.awaited.set(id, resolve);
      call.cancellation.listen(reject);
    });
    try {
      const [reply] = await Promise.all([replied, this.post(message, authorization)]);
      if (!authorization.isRefusedBy(reply)) return this.sink.message(reply);
    } finally {
      this.awaited.delete(id);
    }
    await authorization.renew();
    return this.post(message, authorization);
  }

  async close(): Promise<void> {
    await Promise.all([this.transport.close(), this.endpoint.credential?.settled?.()]);
  }

  private async post(message: Json, authorization: Authorization): Promise<void> {
    const standIn = { jsonrpc: "2.0", method: `${++this.lastPost}` } as const;
    const key = JSON.stringify(standIn);
    let failure: Promise<Failure> | undefined;
    const take = (response: IncomingMessage): undefined => {
      if ((response.statusCode ?? 0) >= 400) failure = failureOf(response);
      else response.resume();
    };
    this.posts.set(key, { authorization, request: { body: message.parts() }, take });
    await this.transport.send(standIn).finally(() => this.posts.delete(key));
    if (!failure) return;
    // Results come on the stream, so a POST that was turned away has not run, whatever its words.
    const { error, sessionLost } = await failure;
    throw sessionLost === "no" ? error : new SessionLostError(error.message);
  }

  /** Reads the stream, and shows the SDK only the event that says where to post. */
  private read(response: IncomingMessage, fail: (error: unknown) => void): ReadableStream {
    return new ReadableStream({
      start: (controller) => {
        if (!isEventStream(response)) {
          failureOf(response).then(({ error }) => fail(error), fail);
          return;
        }
        const dropped = (cause: Error): void => {
          fail(cause);
          this.sink.closed(cause);
        };
        readEvents(response, {
          onEvent: ({ event = "message", data }) => {
            if (event === "endpoint") controller.enqueue(Buffer.from(`event: endpoint\ndata: ${data}\n\n`));
            else if (event === "message") {
              deliverBody(Buffer.from(data), { ...this.sink, message: (message) => this.route(message) });
            }
          },
        }).then(() => dropped(new Error("it closed its event stream")), dropped);
      },
    });
  }

  private route(message: Json): void {
    const waiting = message.get("method") ? undefined : this.awaited.get(message.get("id")?.text ?? "");
    if (waiting) waiting(message);
    else this.sink.message(message);
  }
}
