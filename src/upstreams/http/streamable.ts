import { settlesWithin } from "../../time/wait.ts";
import { RpcError } from "../../wire/errors.ts";
import { Json } from "../../wire/json.ts";
import { MODERN_VERSION } from "../../wire/protocol.ts";
import type { Channel, ChannelSink, OpenCall } from "../client/channel.ts";
import { SessionLostError } from "../upstream.ts";
import { Authorization, type Endpoint } from "./authorization.ts";
import { failureOf } from "./failure.ts";
import { mirroredHeaders } from "./mirror.ts";
import { awaitReply } from "./reply.ts";
import { StreamableRequests } from "./requests.ts";
import { listen } from "./streams.ts";

const MAX_OPEN_REQUESTS = 4000;
const STREAM_OPEN_WAIT_MS = 200;

/** Streamable HTTP: a POST for each message, and in the legacy era a GET for what the server sends unasked. */
export class StreamableChannel implements Channel {
  private readonly requests: StreamableRequests;
  /** Aborts each request that is under way. */
  private readonly open = new Set<AbortController>();
  private closed = false;

  constructor(
    private readonly endpoint: Endpoint,
    private readonly sink: ChannelSink,
  ) {
    this.requests = new StreamableRequests(endpoint);
  }

  get stateless(): boolean {
    return this.requests.sessionId === undefined;
  }

  agreed(version: string): void {
    this.requests.version = version;
  }

  async send(message: Json, call?: OpenCall): Promise<void> {
    const method = message.get("method")?.string;
    // In the modern era, closing a request's stream is what cancels it.
    if (this.requests.version === MODERN_VERSION && method === "notifications/cancelled") return;
    // A server that floods us with requests must not get a socket for each answer.
    if (!call && this.open.size > MAX_OPEN_REQUESTS) return;
    await this.abortable(async (abort) => {
      const unlisten = call?.cancellation.listen(() => abort.abort());
      try {
        await this.post(message, call, new Authorization(this.endpoint), abort);
      } finally {
        unlisten?.();
      }
    });
    if (method !== "notifications/initialized") return;
    // What the server sends before this stream is open is lost, so the first call waits a moment for it.
    const opening = new Promise<void>((opened) => {
      void this.abortable(({ signal }) => listen(this.requests, this.sink, signal, opened));
    });
    await settlesWithin(opening, STREAM_OPEN_WAIT_MS);
  }

  async close(): Promise<void> {
    this.closed = true;
    for (const abort of this.open) abort.abort();
    await this.requests.endSession();
  }

  /** Sends a message and, for a request, reads until its reply has come. */
  private async post(
    message: Json,
    call: OpenCall | undefined,
    authorization: Authorization,
    abort: AbortController,
  ): Promise<void> {
    const { signal } = abort;
    const hadSession = this.requests.sessionId !== undefined;
    const request = { body: message.parts(), headers: mirroredHeaders(message, call?.tool), signal };
    const response = await this.requests.post(request, authorization);
    let refused = false;
    if ((response.statusCode ?? 0) >= 400) {
      const { error, sessionLost } = await failureOf(response);
      const lost =
        hadSession &&
        (sessionLost === "yes" || (sessionLost === "perhaps" && (await this.requests.isSessionGone(signal))));
      if (lost) throw new SessionLostError(error.message);
      refused = error instanceof RpcError && authorization.isRefusedBy(Json.object({ error: error.body }));
      if (!refused) throw error;
    } else if (!call) {
      response.resume();
    } else {
      const passOn = { ...this.sink, message: (other: Json): void => this.sink.message(other, call) };
      const reply = await awaitReply(this.requests, response, message.get("id")?.text, passOn, signal);
      refused = authorization.isRefusedBy(reply);
      if (!refused) this.sink.message(reply, call);
    }
    if (!refused) return;
    await authorization.renew();
    return this.post(message, call, authorization, abort);
  }

  private async abortable(work: (abort: AbortController) => Promise<void>): Promise<void> {
    if (this.closed) return;
    const abort = new AbortController();
    this.open.add(abort);
    try {
      await work(abort);
    } finally {
      this.open.delete(abort);
    }
  }
}
