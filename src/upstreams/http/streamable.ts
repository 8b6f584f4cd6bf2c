import type { IncomingMessage } from "node:http";
import { setTimeout as setTimeoutAsync } from "node:timers/promises";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { RpcError } from "../../wire/errors.ts";
import { Json } from "../../wire/json.ts";
import type { MessageSink } from "../../wire/lines.ts";
import { MODERN_VERSION } from "../../wire/protocol.ts";
import { now, settlesWithin } from "../../wire/wait.ts";
import type { Channel, ChannelSink, OpenCall } from "../remote/channel.ts";
import { SessionLostError } from "../upstream.ts";
import { Authorization, type Endpoint } from "./authorization.ts";
import { deliverBody, isEventStream, readBody, readEvents, TooLargeError } from "./body.ts";
import type { HttpRequest } from "./client.ts";
import { mirroredHeaders } from "./mirror.ts";
import { failureOf, tappedFetch } from "./tap.ts";

/** Where a stream of events has got to, so that it can be taken up again. */
interface Position {
  lastEventId: string;
  retryMs: number;
}

const STAND_IN = { jsonrpc: "2.0", method: "stand-in" } as const;
const PING = '{"jsonrpc":"2.0","id":"session-check","method":"ping"}';
const MAX_OPEN_REQUESTS = 4000;
const RETRY_MS = 250;
const MAX_RETRY_MS = 30_000;
/** How often a resumed stream may end with nothing new before its call is given up. */
const MAX_EMPTY_RESUMES = 2;
const STREAM_OPEN_WAIT_MS = 200;
const GOODBYE_MS = 1000;

/** Streamable HTTP: a POST for each message, and in the legacy era a GET for what the server sends unasked. */
export class StreamableChannel implements Channel {
  private sessionId: string | undefined;
  private version: string | undefined;
  /** Aborts each request that is under way. */
  private readonly open = new Set<AbortController>();
  private closed = false;

  constructor(
    private readonly endpoint: Endpoint,
    private readonly sink: ChannelSink,
  ) {}

  get stateless(): boolean {
    return this.sessionId === undefined;
  }

  agreed(version: string): void {
    this.version = version;
  }

  async send(message: Json, call?: OpenCall): Promise<void> {
    const method = message.get("method")?.string;
    // In the modern era, closing a request's stream is what cancels it.
    if (this.version === MODERN_VERSION && method === "notifications/cancelled") return;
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
    await settlesWithin(
      new Promise<void>((opened) => void this.abortable((abort) => this.listen(abort.signal, opened))),
      STREAM_OPEN_WAIT_MS,
    );
  }

  async close(): Promise<void> {
    this.closed = true;
    for (const abort of this.open) abort.abort();
    if (!this.sessionId) return;
    const request = { signal: AbortSignal.timeout(GOODBYE_MS), optional: true };
    const goodbye = this.exchange(new Authorization(this.endpoint), request, (transport) =>
      transport.terminateSession(),
    );
    await settlesWithin(
      goodbye.then((response) => response.resume()),
      GOODBYE_MS,
    );
  }

  /** Sends a message and, for a request, reads until its reply has come. */
  private async post(
    message: Json,
    call: OpenCall | undefined,
    authorization: Authorization,
    abort: AbortController,
  ): Promise<void> {
    const { signal } = abort;
    const hadSession = this.sessionId !== undefined;
    const request = { body: message.parts(), headers: mirroredHeaders(message, call?.tool), signal };
    const response = await this.exchange(authorization, request, (transport) => transport.send(STAND_IN));
    let refused = false;
    if ((response.statusCode ?? 0) >= 400) {
      const { error, sessionLost } = await failureOf(response);
      const lost =
        hadSession && (sessionLost === "yes" || (sessionLost === "perhaps" && (await this.refusesPing(signal))));
      if (lost) throw new SessionLostError(error.message);
      refused = error instanceof RpcError && authorization.isRefusedBy(Json.object({ error: error.body }));
      if (!refused) throw error;
    } else if (!call) {
      response.resume();
    } else {
      const reply = await this.awaitReply(response, message.get("id")?.text, call, signal);
      refused = authorization.isRefusedBy(reply);
      if (!refused) this.sink.message(reply, call);
    }
    if (!refused) return;
    await authorization.renew();
    return this.post(message, call, authorization, abort);
  }

  /** Whether the session is really gone, for a request must never be sent again on a guess. */
  private async refusesPing(signal: AbortSignal): Promise<boolean> {
    const request = { body: [PING], signal };
    const response = await this.exchange(new Authorization(this.endpoint), request, (transport) =>
      transport.send(STAND_IN),
    ).catch(() => undefined);
    response?.resume();
    return response?.statusCode === 400 || response?.statusCode === 404;
  }

  /** Passes on all that comes before the reply to request `id`, and returns that reply. */
  private awaitReply(
    response: IncomingMessage,
    id: string | undefined,
    call: OpenCall,
    signal: AbortSignal,
  ): Promise<Json> {
    return new Promise((resolve, reject) => {
      let answered = false;
      let problem = `it answered HTTP ${response.statusCode} without a reply`;
      const sink: MessageSink = {
        message: (message) => {
          if (message.kind === "array") return message.items().forEach(sink.message);
          const theirs = message.get("id");
          // An error with no id can only be about the one request that this POST carried.
          const isOurs =
            theirs && theirs.kind !== "null"
              ? `${theirs.value}` === id
              : message.get("error") && message.get("jsonrpc");
          if (!isOurs || message.get("method")) return this.sink.message(message, call);
          answered = true;
          resolve(message.with({ jsonrpc: "2.0", id: Number(id) }));
          // A server that leaves the stream open would otherwise cost a socket for each call.
          if (!response.complete) setTimeout(() => response.complete || response.destroy(), GOODBYE_MS).unref();
        },
        unreadable: (cause, edges) => {
          problem = `its reply is ${cause}: ${edges}`;
        },
      };
      const reading = isEventStream(response)
        ? this.follow(response, sink, signal, () => answered)
        : readBody(response).then((body) => deliverBody(body, sink));
      reading.then(() => answered || reject(new Error(problem)), reject);
    });
  }

  /** Reads a request's stream. If it drops and the server numbers its events, takes it up where it stopped. */
  private async follow(
    first: IncomingMessage,
    sink: MessageSink,
    signal: AbortSignal,
    done: () => boolean,
  ): Promise<void> {
    const position: Position = { lastEventId: "", retryMs: RETRY_MS };
    let response = first;
    for (let emptyResumes = 0; ; ) {
      const before = position.lastEventId;
      const breakage = await readStream(response, position, sink).catch((error: Error) => error);
      if (done()) return;
      emptyResumes = position.lastEventId === before ? emptyResumes + 1 : 0;
      const hopeless = !position.lastEventId || emptyResumes > MAX_EMPTY_RESUMES || breakage instanceof TooLargeError;
      if (hopeless && breakage) throw breakage;
      if (hopeless) return;
      await pause(position.retryMs, signal);
      // The request has been delivered, so no failure from here on may pass for "not run".
      response = await this.get(position, signal).catch((error: Error) => {
        throw new Error(`its stream dropped, and could not be resumed: ${error.message}`);
      });
      if (!isEventStream(response)) {
        response.resume();
        throw new Error(`its stream dropped, and could not be resumed: HTTP ${response.statusCode}`);
      }
    }
  }

  /** Keeps the server's own stream open for as long as the server offers one. */
  private async listen(signal: AbortSignal, opened: () => void): Promise<void> {
    const position: Position = { lastEventId: "", retryMs: RETRY_MS };
    for (let failures = 0; !signal.aborted; failures++) {
      const startedAt = now();
      try {
        const response = await this.get(position, signal).finally(opened);
        if (!isEventStream(response)) {
          response.resume();
          if ((response.statusCode ?? 0) < 500) return;
        } else {
          await readStream(response, position, this.sink);
        }
      } catch {
        // Nobody waits for this stream. If the server is really gone, the next call finds out why.
      }
      if (now() - startedAt > MAX_RETRY_MS) failures = 0;
      await pause(Math.min(Math.max(position.retryMs, RETRY_MS) * 2 ** failures, MAX_RETRY_MS), signal);
    }
  }

  private get({ lastEventId }: Position, signal: AbortSignal): Promise<IncomingMessage> {
    const request = { signal, optional: true };
    return this.exchange(new Authorization(this.endpoint), request, (transport) => transport.resumeStream(lastEventId));
  }

  /** One HTTP request, made by a transport of its own, so that its response and its failure are its alone. */
  private async exchange(
    authorization: Authorization,
    request: Partial<HttpRequest>,
    act: (transport: StreamableHTTPClientTransport) => Promise<void>,
  ): Promise<IncomingMessage> {
    let taken: IncomingMessage | undefined;
    const take = (response: IncomingMessage): undefined => {
      taken = response;
    };
    const transport = new StreamableHTTPClientTransport(this.endpoint.url, {
      sessionId: this.sessionId,
      fetch: tappedFetch(() => ({ authorization, request, take })),
    });
    if (this.version) transport.setProtocolVersion(this.version);
    await act(transport);
    this.sessionId ??= transport.sessionId;
    return taken as IncomingMessage;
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

function readStream(response: IncomingMessage, position: Position, sink: MessageSink): Promise<void> {
  return readEvents(response, {
    onRetry(ms) {
      position.retryMs = ms;
    },
    onEvent({ id, event = "message", data }) {
      position.lastEventId = id ?? position.lastEventId;
      if (event === "message") deliverBody(Buffer.from(data), sink);
    },
  });
}

async function pause(ms: number, signal: AbortSignal): Promise<void> {
  // An abort only cuts the pause short; the caller sees it on the signal.
  await setTimeoutAsync(ms, undefined, { signal }).catch(() => {});
}
