import type { IncomingMessage } from "node:http";
import { settlesWithin } from "../../time/wait.ts";
import { RpcError } from "../../wire/errors.ts";
import { Json } from "../../wire/json.ts";
import { MODERN_VERSION } from "../../wire/protocol.ts";
import type { Channel, ChannelSink, OpenCall } from "../client/channel.ts";
import { SessionLostError, StateLostError } from "../upstream.ts";
import { Authorization, type Endpoint } from "./authorization.ts";
import { AwaitedReplies } from "./awaited.ts";
import { isEventStream } from "./body.ts";
import { complaintAboutSession, failureOf, provesRefusal } from "./failure.ts";
import { headerProblem, mirroredHeaders } from "./mirror.ts";
import { awaitReply, LINGER_MS } from "./reply.ts";
import { StreamableRequests, WORDLESS_STATUSES } from "./requests.ts";
import { listen } from "./streams.ts";

const MAX_OPEN_REQUESTS = 4000;
const STREAM_OPEN_WAIT_MS = 200;

/** Streamable HTTP: a POST for each message, and in the legacy era a GET for what the server sends unasked. */
export class StreamableChannel implements Channel {
  readonly objectionTo = headerProblem;
  readonly toleratesProbe = true;
  private readonly requests: StreamableRequests;
  /** Aborts each request that is under way. */
  private readonly open = new Set<AbortController>();
  private readonly awaited = new AwaitedReplies();
  /** Gives up each request whose reply can only come on the server's own stream. */
  private readonly deferred = new Set<() => void>();
  /** The calls that the server has sent something for, and so has begun. */
  private readonly begun = new WeakSet<OpenCall>();
  private hasOwnStream = false;
  private isForgotten = false;
  private closed = false;

  constructor(
    private readonly endpoint: Endpoint,
    private readonly sink: ChannelSink,
  ) {
    this.requests = new StreamableRequests(endpoint);
  }

  agreed(version: string): void {
    this.requests.version = version;
  }

  async send(message: Json, call?: OpenCall): Promise<void> {
    const method = message.get("method")?.string;
    // In the modern era, closing a request's stream is what cancels it.
    if (!this.isLegacy && method === "notifications/cancelled") return;
    // A server that floods us with requests must not get a socket for each answer.
    if (!call && this.open.size > MAX_OPEN_REQUESTS) return;
    if (this.isForgotten) throw new SessionLostError("it has forgotten its session");
    // A session that was opened for the probe of the modern era is not the one to go on with.
    if (method === "initialize") this.requests.sessionId = undefined;
    await this.abortable(async (abort) => {
      const unlisten = call?.cancellation.listen(() => abort.abort());
      try {
        const authorization = new Authorization(this.endpoint);
        if (call) await this.request(message, call, authorization, abort);
        else (await this.requests.post({ body: message.parts(), signal: abort.signal }, authorization)).resume();
      } finally {
        unlisten?.();
      }
    }).finally(() => method === "notifications/initialized" && this.openOwnStream());
  }

  async close(): Promise<void> {
    this.closed = true;
    for (const abort of this.open) abort.abort();
    await this.requests.endSession();
  }

  private get isLegacy(): boolean {
    return this.requests.version !== undefined && this.requests.version !== MODERN_VERSION;
  }

  /** What the server sends before this stream is open is lost, so the first call waits a moment for it. */
  private async openOwnStream(): Promise<void> {
    const passOn = (message: Json): void => {
      // An error with no id is about none of the requests that are answered in their own POSTs.
      if (message.get("method") || this.deferred.size > 0) this.sink.message(message);
    };
    const sink = { ...this.sink, message: (message: Json): void => this.awaited.route(message, passOn) };
    this.hasOwnStream = true;
    const opening = new Promise<void>((opened) => {
      const tried = (isOpen: boolean): void => {
        opened();
        this.hasOwnStream = isOpen;
        if (!isOpen) for (const giveUp of this.deferred) giveUp();
      };
      void this.abortable(({ signal }) => listen(this.requests, sink, signal, { tried, missed: this.sink.missed }));
    });
    await settlesWithin(opening, STREAM_OPEN_WAIT_MS);
  }

  /** Sends a request, and passes on its reply from wherever that comes. */
  private async request(
    message: Json,
    call: OpenCall,
    authorization: Authorization,
    abort: AbortController,
  ): Promise<void> {
    const reply = await this.awaited.expecting(message, (shared) => {
      // The request's own response may never end once the reply has come another way.
      void shared.then(() => setTimeout(() => abort.abort(), LINGER_MS).unref());
      return Promise.race([shared, this.post(message, call, authorization, abort.signal, shared)]);
    });
    if (authorization.isRefusedBy(reply)) {
      await authorization.renew();
      return this.abortable((next) => {
        call.cancellation.listen(() => next.abort());
        return this.request(message, call, authorization, next);
      });
    }
    const words = complaintAboutSession(reply);
    const refusal = words && this.isLegacy ? await this.requests.refusalOfSession() : undefined;
    if (words && refusal !== undefined) {
      const error = RpcError.from(reply.get("error") as Json);
      throw this.lostSession(message, error, provesRefusal(200, words, refusal) && !this.begun.has(call));
    }
    this.sink.message(reply, call);
  }

  private async post(
    message: Json,
    call: OpenCall,
    authorization: Authorization,
    signal: AbortSignal,
    shared: Promise<Json>,
  ): Promise<Json> {
    const hadSession = this.requests.sessionId !== undefined;
    const headers = mirroredHeaders(message, call.tool);
    const request = {
      body: message.parts(),
      headers,
      signal,
      optional: call.isProbe,
      repeatable: isRepeatable(message),
    };
    const response = await this.requests.post(request, authorization);
    const status = response.statusCode ?? 0;
    if (status < 400) {
      const passOn = (other: Json): void => {
        this.begun.add(call);
        this.awaited.route(other, (rest) => this.sink.message(rest, call));
      };
      const reply = await awaitReply(this.requests, response, message, { ...this.sink, message: passOn }, signal);
      return reply ?? this.awaitOnOwnStream(response, shared, signal);
    }
    const { error, words, sessionLost } = await failureOf(response);
    if (sessionLost === "yes" && hadSession) throw new SessionLostError(error.message);
    let confirmation: string | undefined;
    if (this.isLegacy && sessionLost === "perhaps") confirmation = await this.requests.refusalOfSession();
    else if (this.isLegacy && hadSession && WORDLESS_STATUSES.includes(status)) {
      confirmation = await this.requests.failureOfSession();
    }
    if (confirmation !== undefined) throw this.lostSession(message, error, provesRefusal(status, words, confirmation));
    const refusal = error instanceof RpcError && Json.object({ error: error.body });
    if (refusal && authorization.isRefusedBy(refusal)) return refusal;
    throw error;
  }

  /** Some servers only acknowledge a POST, and put the reply on their own stream. */
  private async awaitOnOwnStream(response: IncomingMessage, shared: Promise<Json>, signal: AbortSignal): Promise<Json> {
    const problem = `it answered HTTP ${response.statusCode} without a reply`;
    // A stream that ends with no reply has most likely been dropped.
    const mayStillCome = this.hasOwnStream && (!isEventStream(response) || (await settlesWithin(shared, LINGER_MS)));
    if (!mayStillCome) throw new Error(problem);
    return new Promise((resolve, reject) => {
      const giveUp = (): void => {
        this.deferred.delete(giveUp);
        reject(new Error(`${problem}, and its own stream is closed`));
      };
      this.deferred.add(giveUp);
      signal.addEventListener("abort", giveUp);
      void shared.then(resolve).then(() => this.deferred.delete(giveUp));
    });
  }

  /** The request goes to a new session only if it cannot have run, or changes nothing. The next one does anyway. */
  private lostSession(request: Json, { message }: Error, wasTurnedAway: boolean): Error {
    this.isForgotten = true;
    if (wasTurnedAway || isRepeatable(request)) return new SessionLostError(message);
    return new StateLostError(
      `${message}\nIt forgot its session, so any state that it held is gone. The next call opens a new one.`,
    );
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

function isRepeatable(request: Json): boolean {
  return request.get("method")?.string !== "tools/call";
}
