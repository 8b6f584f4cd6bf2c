import { randomUUID } from "node:crypto";
import { now } from "../../../time/wait.ts";
import { INTERNAL_ERROR, RpcError } from "../../../wire/errors.ts";
import { Json } from "../../../wire/json.ts";
import { failure, isId } from "../../../wire/peer.ts";
import { LEGACY_VERSION, LIST_KINDS } from "../../../wire/protocol.ts";
import type { Exchange } from "../exchange.ts";
import { Refusal } from "../refusal.ts";
import type { Letter } from "../replicas/inboxes.ts";
import { SlotTable } from "../slot-table.ts";
import { type Shared, Window } from "../window.ts";
import type { SessionSetup } from "./setup.ts";
import { Stream } from "./stream.ts";

const MAX_FINISHED_STREAMS = 16;
const RESUMABLE_MS = 5 * 60_000;
const MAX_ID_BYTES = 100;
const STREAM_LOST =
  "The gateway lost this request, most likely with the replica that had it. The outcome is unknown: it may have run, and was not sent again.";

/**
 * A POST whose requests are being worked on. It has a stream once there is more to send than one reply.
 * V8 would allocate an object literal here as old, and each would keep its request alive until a full collection.
 */
class Post {
  stream: Stream | undefined;

  constructor(
    readonly exchange: Exchange,
    readonly id: Json | undefined,
    readonly ids: Json[],
  ) {}
}

/** One legacy session: which stream each message takes, and how a broken one is resumed. */
export class LegacyWindow extends Window {
  /** When the shared folder last showed that the session is still this replica's. */
  checkedAt: number = now();
  /** Set once the session has been on another replica, where calls may still wait for its answers. */
  private hasMoved = false;
  /** Older clients fail on an event that has no message. */
  private takesEmptyEvents = false;
  /** Tells its event ids from those that another replica gave to the same session. */
  private readonly tag: string = Math.random().toString(36).slice(2, 10);
  /** For what belongs to no request. */
  private readonly standalone = new Stream(this.tag);
  private readonly posts = new SlotTable<Json, Post>();
  private readonly streams = new Map<string, Stream>();
  private lastStream = 0;

  constructor(
    shared: Shared,
    exchange: Exchange,
    id: string,
    private readonly setup: SessionSetup,
  ) {
    super(shared, exchange, id);
  }

  initialize(id: Json, params: Json): Promise<Json | undefined> | undefined {
    this.takesEmptyEvents = params.get("protocolVersion")?.string === LEGACY_VERSION;
    return this.session.peer.respond(Json.object({ jsonrpc: "2.0", id, method: "initialize", params }));
  }

  /** Goes on from where an earlier window has left the session. */
  resume(hasMoved: boolean): void {
    const { peer } = this.session;
    this.hasMoved ||= hasMoved;
    this.noteLostState(hasMoved);
    for (const request of this.setup.requests) void peer.respond(request.with({ id: randomUUID() }));
    // Nobody here knows which lists the client holds. It will hear of later changes to those that it fetches again.
    for (const kind of LIST_KINDS) peer.notify(`notifications/${kind}/list_changed`, undefined);
  }

  /** Resolves to the reply, if there is one. A lost connection cancels nothing. */
  async post(exchange: Exchange, message: Json, ids: Json[]): Promise<Json | undefined> {
    if (this.hasMoved) this.passOn(message);
    const post = new Post(exchange, message.get("id"), ids);
    this.hold(exchange, () => post.stream && this.detach(post.stream, exchange));
    if (ids.length > 0) exchange.becomeStream = () => this.streamOf(post);
    for (const id of ids) this.posts.set(id, post);
    this.count(ids.length);
    const reply = await this.session.peer.respond(message);
    this.count(-ids.length);
    this.noteTasks(exchange, reply);
    this.setup.note(message, reply);
    for (const id of ids) this.posts.delete(id);
    if (post.stream) this.finish(post.stream, reply);
    else if (ids.length > 0 || reply) exchange.finish(reply, ids.length > 0 ? 200 : 400);
    else exchange.response.writeHead(202).end();
    return reply;
  }

  /** Answers a GET, which opens the standalone stream or resumes any. */
  listen(exchange: Exchange): void {
    const [, number, key, lostId] =
      /^(\d+)\.(\w+(?:\.\d+\.([\w-]*))?)$/.exec(exchange.header("last-event-id") ?? "") ?? [];
    const stream = key && lostId !== undefined ? this.streams.get(key) : this.standalone;
    if (!stream) {
      const id = Json.fromText(Buffer.from(lostId ?? "", "base64url").toString());
      if (!id || !isId(id)) throw new Refusal(400, "The stream of this Last-Event-ID is no longer kept.");
      exchange.startStream();
      exchange.finish(failure(id, new RpcError(INTERNAL_ERROR, STREAM_LOST)));
      return;
    }
    this.user.openRequests++;
    this.hold(exchange, () => {
      this.user.openRequests--;
      this.detach(stream, exchange);
    });
    stream.attach(exchange, key === stream.key ? Number(number) : stream.written);
    if (stream !== this.standalone) return;
    exchange.stopListening = () => exchange.finish(undefined);
    if (this.takesEmptyEvents) stream.prime();
  }

  override tend(): void {
    super.tend();
    for (const { exchange, ids } of new Set(this.posts.values())) {
      if (!exchange.isClosed || !exchange.grant.isRevoked()) continue;
      for (const requestId of ids) {
        const params = Json.object({ requestId, reason: "its token was revoked" });
        void this.session.peer.respond(Json.object({ jsonrpc: "2.0", method: "notifications/cancelled", params }));
      }
    }
  }

  override close(): Promise<void> {
    this.standalone.finish(undefined);
    for (const stream of this.streams.values()) this.forget(stream);
    return super.close();
  }

  protected receiveMessage({ message }: Letter): void {
    if (message) void this.session.peer.respond(message);
  }

  protected exchangeOf(request: Json): Exchange | undefined {
    const post = this.posts.get(request);
    return post?.ids.length === 1 ? post.exchange : undefined;
  }

  protected send(message: Json, request: Json | undefined): void {
    const isNeededNow = message.get("id") !== undefined || message.get("method")?.string === "notifications/cancelled";
    // A client need not open the standalone stream, and a call may be waiting for its roots.
    const spare = isNeededNow && !this.standalone.exchange ? this.posts.values()[0] : undefined;
    const post = (request && this.posts.get(request)) ?? spare;
    const isReachable = post && (post.stream || !post.exchange.isClosed);
    (isReachable ? this.streamOf(post) : this.standalone).send(message);
  }

  private passOn(batch: Json): void {
    for (const message of batch.kind === "array" ? batch.items() : [batch]) {
      const method = message.get("method")?.string;
      if (method !== undefined && method !== "notifications/cancelled") continue;
      // Each one is a file in every other replica's inbox.
      this.user.admitPassedOn();
      this.shared.inboxes.broadcast({ to: this.address, message });
    }
  }

  private streamOf(post: Post): Stream {
    if (post.stream) return post.stream;
    // With the request's id in the event's, any replica can at least tell the client that the request is lost.
    const id = post.id && post.id.size < MAX_ID_BYTES ? post.id.bytes.toString("base64url") : "";
    const stream = new Stream(`${this.tag}.${++this.lastStream}.${id}`);
    post.stream = stream;
    this.streams.set(stream.key, stream);
    stream.attach(post.exchange, 0);
    if (this.takesEmptyEvents) stream.prime();
    return stream;
  }

  /** A reply that was written may still not have arrived, so it is kept for a while. */
  private finish(stream: Stream, reply: Json | undefined): void {
    stream.finish(reply);
    stream.expiry = setTimeout(() => this.forget(stream), RESUMABLE_MS).unref();
    const finished = [...this.streams.values()].filter(({ isFinished }) => isFinished);
    for (const old of finished.slice(0, -MAX_FINISHED_STREAMS)) this.forget(old);
  }

  private detach(stream: Stream, exchange: Exchange): void {
    if (stream.exchange !== exchange) return;
    stream.exchange = undefined;
    if (stream.isFinished && stream.isLarge && exchange.response.writableFinished) this.forget(stream);
  }

  private forget(stream: Stream): void {
    clearTimeout(stream.expiry);
    this.streams.delete(stream.key);
  }
}
