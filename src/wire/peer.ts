import { messageOf } from "../text/message.ts";
import { Deadline } from "../time/deadline.ts";
import { Cancellation } from "./cancellation.ts";
import { INTERNAL_ERROR, INVALID_REQUEST, PARSE_ERROR, RpcError } from "./errors.ts";
import { Json } from "./json.ts";
import { Table } from "./table.ts";
import { UnaddressedErrors } from "./unaddressed.ts";

/** What one side of a connection does with what it receives. `Context` is whatever came with the message. */
export interface PeerHandlers<Context> {
  request(request: IncomingRequest, context?: Context): Json | Promise<Json>;
  notification(method: string, params: Json, context?: Context): void;
  /** Something that is not JSON-RPC. Says whether to answer it with the error. */
  invalid(error: RpcError, excerpt: string): boolean;
  /** An error with no id. If this is given, such an error also fails the request that it must be about. */
  unaddressed?(error: RpcError): void;
  /** The context to send the reply to a received message with. */
  replyContext?(message: Json): Context | undefined;
}

export interface IncomingRequest {
  id: Json;
  method: string;
  params: Json;
  cancellation: Cancellation;
}

/** Sends a message. Where that can fail for one message alone, it returns a promise that says so. */
export type Send<Context> = (message: Json, context?: Context) => undefined | Promise<void>;

interface OpenRequest {
  method: string;
  resolve(result: Json): void;
  reject(error: unknown): void;
  unlisten: (() => void) | undefined;
}

const VERSION: Json = Json.of("2.0");
const NO_ID: Json = Json.of(null);
const MAX_BATCH = 1000;
const REAL_REPLY_GRACE_MS = 500;

/** One end of a JSON-RPC connection: the tables of open requests in both directions, and their cancellation. */
export class Peer<Context = never> {
  private lastId = 0;
  private readonly sent = new Table<number, OpenRequest>();
  private readonly received = new Table<string, Cancellation>();
  private readonly unaddressed = new UnaddressedErrors(REAL_REPLY_GRACE_MS, (id, error) => this.fail(id, error));
  private ended: Error | undefined;

  constructor(
    private readonly send: Send<Context>,
    private readonly handlers: PeerHandlers<Context>,
  ) {}

  /** How many received requests still await their answer. */
  get unanswered(): number {
    return this.received.size;
  }

  /** For a conversation that another process has been part of, whose requests may still be answered. */
  skipIds(count: number): void {
    this.lastId += count;
  }

  request(method: string, params: Json | undefined, cancellation?: Cancellation, context?: Context): Promise<Json> {
    return new Promise((resolve, reject) => {
      const refusal = this.ended ?? cancellation?.reason;
      if (refusal) throw refusal;
      const id = ++this.lastId;
      const unlisten = cancellation?.listen((reason) => {
        this.fail(id, reason);
        this.notify("notifications/cancelled", Json.object({ requestId: id, reason: reason.message }));
      });
      this.sent.set(id, { method, resolve, reject, unlisten });
      this.send(Json.object({ jsonrpc: VERSION, id, method, params }), context)?.catch((error) => this.fail(id, error));
    });
  }

  notify(method: string, params?: Json, context?: Context): Promise<void> | undefined {
    this.unaddressed.notified(this.lastId);
    return this.post(Json.object({ jsonrpc: VERSION, method, params }), context);
  }

  /** Deals with a line that is no message. If it was meant as the reply to a request, that request fails. */
  unreadable(cause: string, edges: string): void {
    const id = idInEdges(edges);
    const ours = Number(id?.value);
    if (this.sent.get(ours) && !/"method"\s*:/.test(edges.slice(0, 120))) {
      // Not at once: the line may be a debug print, with the real reply right behind it.
      new Deadline(REAL_REPLY_GRACE_MS, () => this.fail(ours, new Error(`its reply is ${cause}: ${edges}`)));
      return;
    }
    const error = new RpcError(PARSE_ERROR, `The message is ${cause}. Send one JSON-RPC message a line.`);
    if (this.handlers.invalid(error, edges)) this.post(failure(id ?? NO_ID, error));
  }

  receive(message: Json, context?: Context): void {
    this.respond(message, context)?.then((reply) => reply && this.post(reply, this.handlers.replyContext?.(message)));
  }

  /** Receives a message, and leaves it to the caller to send the reply. A cancelled request has none. */
  respond(message: Json, context?: Context): Promise<Json | undefined> | undefined {
    return message.kind === "array" ? this.handleBatch(message, context) : this.handle(message, context);
  }

  /** The connection is gone: fails our requests and cancels theirs. */
  end(reason: Error): void {
    this.ended ??= reason;
    for (const [id] of this.sent.list()) this.fail(id, reason);
    for (const [, cancellation] of this.received.list()) cancellation.cancel(reason);
  }

  /** Sends a message that nothing waits for. If the connection is broken, the next request will say so. */
  private post(message: Json, context?: Context): Promise<void> | undefined {
    return this.ended ? undefined : this.send(message, context)?.catch(() => {});
  }

  private handle(message: Json, context?: Context): Promise<Json | undefined> | undefined {
    const id = message.get("id");
    const method = message.get("method")?.string;
    if (message.get("jsonrpc")?.string !== "2.0") return this.refuse('it needs "jsonrpc": "2.0"', message);
    if (method === undefined) {
      if (id && this.settle(id, message)) return;
      if (!id || id.kind === "null") this.noteUnaddressed(message.get("error"));
      const isLateReply = message.get("result") ?? message.get("error");
      return isLateReply ? undefined : this.refuse('it needs a "method" string', message);
    }
    const given = message.get("params");
    const params = given && given.kind !== "null" ? given : Json.EMPTY;
    if (!id) {
      if (method === "notifications/cancelled") this.cancelReceived(params);
      else this.handlers.notification(method, params, context);
      return;
    }
    if (!isId(id)) return this.refuse('its "id" must be a string or a number', message);
    if (params.kind !== "object") return this.refuse('its "params" must be an object', message);
    return this.answer({ id, method, params, cancellation: new Cancellation() }, context);
  }

  /** Revision 2025-03-26 allows batches. */
  private async handleBatch(batch: Json, context?: Context): Promise<Json | undefined> {
    const messages: Json[] = [];
    for (const message of batch.eachItem()) {
      if (messages.push(message) > MAX_BATCH) break;
    }
    if (messages.length === 0 || messages.length > MAX_BATCH) {
      return this.refuse(`a batch holds 1 to ${MAX_BATCH} messages`, batch);
    }
    const answers = (await Promise.all(messages.map((message) => this.handle(message, context)))).filter(Boolean);
    return answers.length > 0 ? Json.array(answers) : undefined;
  }

  private async answer(request: IncomingRequest, context?: Context): Promise<Json | undefined> {
    const { id, cancellation } = request;
    const key = id.text;
    this.received.set(key, cancellation);
    let reply: Json;
    try {
      reply = Json.object({ jsonrpc: VERSION, id, result: await this.handlers.request(request, context) });
    } catch (error) {
      reply = failure(id, error instanceof RpcError ? error : new RpcError(INTERNAL_ERROR, messageOf(error)));
    }
    if (this.received.get(key) === cancellation) this.received.delete(key);
    return cancellation.reason ? undefined : reply;
  }

  private settle(id: Json, reply: Json): boolean {
    const open = isId(id) ? this.take(Number(id.string ?? id.text), true) : undefined;
    if (!open) return false;
    const error = reply.get("error");
    const result = reply.get("result");
    if (error && error.kind !== "null") open.reject(RpcError.from(error));
    else if (result?.kind === "object") open.resolve(result);
    else open.reject(new Error("its reply holds neither a result object nor an error"));
    return true;
  }

  private fail(id: number, error: unknown): void {
    this.take(id, false)?.reject(error);
  }

  private noteUnaddressed(body: Json | undefined): void {
    if (!body || body.kind === "null" || !this.handlers.unaddressed) return;
    const error = RpcError.from(body);
    this.handlers.unaddressed(error);
    // A stream of changes stays open for good, and would keep every such error in doubt.
    const open = this.sent.list().filter(([, { method }]) => method !== "subscriptions/listen");
    this.unaddressed.received(
      error,
      open.map(([id]) => id),
    );
  }

  private take(id: number, wasAnswered: boolean): OpenRequest | undefined {
    const open = this.sent.get(id);
    if (open) this.unaddressed.closed(id, wasAnswered);
    this.sent.delete(id);
    open?.unlisten?.();
    return open;
  }

  private cancelReceived(params: Json): void {
    const key = params.get("requestId")?.text ?? "";
    this.received.get(key)?.cancel(new Error(params.get("reason")?.string ?? "cancelled"));
    this.received.delete(key);
  }

  private refuse(cause: string, message: Json): Promise<Json> | undefined {
    const error = new RpcError(INVALID_REQUEST, `Not a JSON-RPC request: ${cause}.`);
    if (!this.handlers.invalid(error, message.size < 1000 ? message.text : "")) return;
    const id = message.get("id");
    return Promise.resolve(failure(id && isId(id) ? id : NO_ID, error));
  }
}

/** The id in the edges of an unreadable line, if the line was meant as JSON-RPC. */
function idInEdges(edges: string): Json | undefined {
  const id =
    /^[^{]*\{(?:\s*"jsonrpc"\s*:\s*"2\.0"\s*,)?\s*"id"\s*:\s*(0|[1-9]\d*|"[\w-]*")\s*,/.exec(edges) ??
    /,\s*"id"\s*:\s*(0|[1-9]\d*|"[\w-]*")\s*(?:,\s*"jsonrpc"\s*:\s*"2\.0"\s*)?\}\s*$/.exec(edges);
  return id?.[1] && edges.includes('"jsonrpc"') ? Json.parse(id[1]) : undefined;
}

export function isId(id: Json): boolean {
  return id.kind === "number" || id.kind === "string";
}

export function failure(id: Json, error: RpcError): Json {
  return Json.object({ jsonrpc: VERSION, id, error: error.body });
}
