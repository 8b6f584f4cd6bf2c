import { setMaxListeners } from "node:events";
import { settlesWithin } from "../../time/wait.ts";
import type { Json } from "../../wire/json.ts";
import { deliver } from "../../wire/lines.ts";
import type { Channel, ChannelSink, OpenCall } from "../client/channel.ts";
import { SessionLostError } from "../upstream.ts";
import { Authorization, type Endpoint } from "./authorization.ts";
import { AwaitedReplies } from "./awaited.ts";
import { isEventStream, readEvents } from "./body.ts";
import { failureOf, isPlainlyRefused, PostAddressError } from "./failure.ts";
import { isWithinOrigin } from "./redirect.ts";

/** The HTTP+SSE transport of revision 2024-11-05: one stream brings every message, and POSTs get no reply. */
export class SseChannel implements Channel {
  /** Requests that would be sent again if their reply refuses the token. */
  private readonly awaited = new AwaitedReplies();
  private readonly abort = new AbortController();
  /** Where to post, once the stream has said so. */
  private postUrl: Promise<URL>;
  private headers: Record<string, string> = { "content-type": "application/json" };

  constructor(
    private readonly endpoint: Endpoint,
    private readonly sink: ChannelSink,
    /** How long the stream may take to say where to post, if that is less than the whole start may take. */
    openWithinMs?: number,
  ) {
    // Every open request listens to this one signal.
    setMaxListeners(0, this.abort.signal);
    this.postUrl = new Promise((resolve, reject) => void this.listen(resolve, reject).catch(reject));
    // The first message to be sent reports a failure.
    this.postUrl.catch(() => {});
    if (openWithinMs) void settlesWithin(this.postUrl, openWithinMs).then((isOpen) => isOpen || this.abort.abort());
  }

  agreed(version: string): void {
    this.headers = { ...this.headers, "mcp-protocol-version": version };
  }

  async send(message: Json, call?: OpenCall): Promise<void> {
    await this.postUrl;
    const authorization = new Authorization(this.endpoint);
    if (!call) return this.post(message, authorization);
    const [reply] = await this.awaited.expecting(message, (replied) => {
      const cancelled = new Promise<never>((_, reject) => call.cancellation.listen(reject));
      return Promise.all([Promise.race([replied, cancelled]), this.post(message, authorization)]);
    });
    if (!authorization.isRefusedBy(reply)) return this.sink.message(reply);
    await authorization.renew();
    return this.post(message, authorization);
  }

  async close(): Promise<void> {
    this.abort.abort();
  }

  private async post(message: Json, authorization: Authorization): Promise<void> {
    const request = { method: "POST", headers: this.headers, body: message.parts(), signal: this.abort.signal };
    const response = await authorization.send({ ...request, url: await this.postUrl });
    if ((response.statusCode ?? 0) < 400) return void response.resume();
    // Results come on the stream, so a POST that was turned away has not run, whatever its words.
    const failure = await failureOf(response);
    throw isPlainlyRefused(response.statusCode ?? 0, failure)
      ? new SessionLostError(failure.error.message)
      : failure.error;
  }

  /** Opens the stream, and reads it until it ends. */
  private async listen(opened: (postUrl: URL) => void, failed: (cause: Error) => void): Promise<void> {
    const { url } = this.endpoint;
    const request = { url, method: "GET", headers: { accept: "text/event-stream" }, signal: this.abort.signal };
    const response = await new Authorization(this.endpoint).send(request);
    if (!isEventStream(response)) throw (await failureOf(response)).error;
    const sink = { ...this.sink, message: (message: Json) => this.awaited.route(message, this.sink.message) };
    const cause = await new Promise<Error>((ended) => {
      readEvents(response, this.sink.backpressure, {
        event: ({ type, data }) => {
          if (type === "message") deliver(data, sink);
          if (type !== "endpoint") return;
          const named = URL.canParse(`${data}`, url.href) ? new URL(`${data}`, url) : undefined;
          if (!named || !isWithinOrigin(url, named)) {
            const where = named?.origin ?? "a malformed address";
            return ended(new PostAddressError(`it wants messages at ${where}, outside ${url.origin}`));
          }
          opened(named);
          this.postUrl = Promise.resolve(named);
        },
      }).then(() => ended(new Error("it closed its event stream")), ended);
    });
    response.destroy();
    failed(cause);
    this.sink.closed(cause);
  }
}
