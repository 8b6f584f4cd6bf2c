import type { IncomingMessage, ServerResponse } from "node:http";
import { Deadline } from "../../time/deadline.ts";
import { now } from "../../time/wait.ts";
import type { Json, Output } from "../../wire/json.ts";
import type { Grant } from "./auth/grant.ts";
import { RETRY_SOON } from "./refusal.ts";
import type { Scope } from "./served-config.ts";
import type { Limits } from "./settings.ts";
import type { User } from "./user.ts";

const STREAM_HEADERS = { "content-type": "text/event-stream", "cache-control": "no-store", "x-accel-buffering": "no" };
/** A quick reply goes as plain JSON. A slower one becomes a stream, which proxies keep open and clients can resume. */
const STREAM_AFTER_MS = 1000;
const KEEP_ALIVE_MS = 15_000;
const RETRY_MS = 1000;
const MAX_UNREAD_BYTES = 16 * 1024 * 1024;

/** One authenticated HTTP request, and its response: JSON, or a stream of events. */
export class Exchange {
  readonly startedAt: number = now();
  isStream = false;
  isClosed = false;
  /** Set if its only request needed a process too many, and so has not run. */
  isOverLimit = false;
  /** Set on a stream that only waits for news, and so never ends by itself. */
  stopListening: (() => void) | undefined;
  /** Called when the reply is slow in coming. */
  becomeStream: (() => void) | undefined;
  /** Set while the body is being read. */
  cutBodyShort: (() => void) | undefined;
  closed: (() => void) | undefined;
  private bodyDeadline: Deadline | undefined;
  private wroteAt: number = this.startedAt;
  private unreadBytes = 0;
  private readDeadline: Deadline | undefined;

  constructor(
    readonly request: IncomingMessage,
    readonly response: ServerResponse,
    readonly grant: Grant,
    readonly user: User,
    readonly scope: Scope,
    readonly limits: Limits,
  ) {}

  /** Equal for the requests that may use one session. */
  get owner(): string {
    return JSON.stringify([this.grant.user, this.scope.profile, this.scope.server]);
  }

  header(name: string): string | undefined {
    return this.request.headers[name] as string | undefined;
  }

  startStream(): void {
    if (this.isStream || !this.isWritable) return;
    this.isStream = true;
    this.response.writeHead(200, STREAM_HEADERS).flushHeaders();
  }

  /** An event with no message only gives the client an id to resume from, and the wait before it does. */
  event(message: Json | undefined, id?: string): void {
    this.startStream();
    if (this.grant.isRevoked() || this.unreadBytes > MAX_UNREAD_BYTES) this.response.destroy();
    if (!this.isWritable) return;
    const fields = `${id === undefined ? "" : `id: ${id}\n`}${message ? "" : `retry: ${RETRY_MS}\n`}`;
    const output: Output = { parts: [], text: `${fields}data: ` };
    message?.writeTo(output);
    // A server's message may have a carriage return as white space, which would end the event's line.
    for (const part of [...output.parts, `${output.text}\n\n`])
      this.response.write(part.includes("\r") ? part.toString().replaceAll("\r", " ") : part);
    this.wrote();
  }

  /** Sends the last message. */
  finish(message: Json | undefined, status = 200): void {
    if (!this.isWritable) return;
    if (this.isStream || !message) {
      if (message) this.event(message);
      else this.startStream();
      this.response.end();
      return;
    }
    const parts = message.parts();
    const length = parts.reduce((sum, part) => sum + Buffer.byteLength(part), 0);
    const headers = { "content-type": "application/json", "content-length": length };
    if (this.isOverLimit) this.response.writeHead(429, { ...headers, ...RETRY_SOON });
    else this.response.writeHead(status, headers);
    const last = parts.pop();
    for (const part of parts) this.response.write(part);
    this.response.end(last);
    this.wrote();
  }

  /** To be called a few times a second. */
  tend(): void {
    if (this.grant.isRevoked()) this.response.destroy();
    if (!this.isWritable) return;
    // Nearly every body has come by now, and has been spared a timer.
    if (this.cutBodyShort) this.bodyDeadline ??= new Deadline(this.limits.transferMs, () => this.cutBodyShort?.());
    if (Date.now() > this.grant.expiresAt) this.stopListening?.();
    const quietMs = now() - this.wroteAt;
    if (!this.isStream && quietMs > STREAM_AFTER_MS) this.becomeStream?.();
    else if (this.isStream && quietMs > KEEP_ALIVE_MS && this.isWritable) {
      this.response.write(":\n\n");
      this.wroteAt = now();
    }
  }

  /** The response has been sent, or its connection is gone. */
  close(): void {
    this.isClosed = true;
    this.bodyDeadline?.clear();
    this.cutBodyShort?.();
    this.setUnread(0);
    this.closed?.();
  }

  private get isWritable(): boolean {
    return !this.isClosed && !this.response.writableEnded && !this.response.destroyed;
  }

  /** A reader that falls behind holds its own user's memory, and only for a while. It never holds up a server. */
  private wrote(): void {
    const { response } = this;
    this.wroteAt = now();
    if (response.writableLength < response.writableHighWaterMark) return;
    this.setUnread(response.writableLength);
    if (this.readDeadline) return;
    this.readDeadline = new Deadline(this.limits.transferMs, () => response.destroy());
    response.once("drain", () => this.setUnread(0));
  }

  private setUnread(bytes: number): void {
    this.user.bufferedBytes += bytes - this.unreadBytes;
    this.unreadBytes = bytes;
    if (bytes > 0) return;
    this.readDeadline?.clear();
    this.readDeadline = undefined;
  }
}
