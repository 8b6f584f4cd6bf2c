import type { Json } from "../../../wire/json.ts";
import type { Exchange } from "../exchange.ts";

const MAX_KEPT_EVENTS = 200;
const MAX_KEPT_BYTES = 1024 * 1024;

/** One stream of a legacy session. It outlives its connection, and keeps its latest events for the next one. */
export class Stream {
  exchange: Exchange | undefined;
  isFinished = false;
  /** Forgets it, some time after it has finished. */
  expiry: NodeJS.Timeout | undefined;
  /** The number of the last event that was written to any connection. */
  written = 0;
  private last = 0;
  private keptBytes = 0;
  private readonly kept: { number: number; message: Json; size: number }[] = [];

  /** An event's id is its number and then `key`. */
  constructor(readonly key: string) {}

  get isLarge(): boolean {
    return this.keptBytes > MAX_KEPT_BYTES;
  }

  /** Goes on over this exchange, with the events after that number. */
  attach(exchange: Exchange, after: number): void {
    this.exchange?.finish(undefined);
    this.exchange = exchange;
    exchange.startStream();
    for (const { number, message } of this.kept) if (number > after) this.write(message, number);
    if (this.isFinished) exchange.finish(undefined);
  }

  /** Gives the client an id to resume from, before there is any message. */
  prime(): void {
    this.exchange?.event(undefined, `${this.last}.${this.key}`);
  }

  send(message: Json): void {
    const { size } = message;
    this.kept.push({ number: ++this.last, message, size });
    this.keptBytes += size;
    while (this.kept.length > MAX_KEPT_EVENTS || (this.isLarge && this.kept.length > 1))
      this.keptBytes -= this.kept.shift()?.size ?? 0;
    this.write(message, this.last);
  }

  finish(reply: Json | undefined): void {
    if (reply) this.send(reply);
    this.isFinished = true;
    this.exchange?.finish(undefined);
  }

  private write(message: Json, number: number): void {
    if (!this.exchange) return;
    this.exchange.event(message, `${number}.${this.key}`);
    this.written = number;
  }
}
