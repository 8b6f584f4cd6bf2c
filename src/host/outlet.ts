import type { Writable } from "node:stream";
import { Backpressure } from "../wire/backpressure.ts";
import type { Json } from "../wire/json.ts";
import { LineWriter } from "../wire/lines.ts";

/** The way to one host. All that a session sends goes through here. */
export interface Outlet {
  /** `request` is the id of the host's request that the message answers or belongs to, if there is one. */
  send(message: Json, request?: Json): undefined;
  readonly backpressure: Backpressure;
}

/** The unread output past which everything that feeds it is made to wait. */
const BACKLOG_BYTES = 16 * 1024 * 1024;

/** An outlet that writes one message a line. */
export function lineOutlet(stream: Writable): Outlet & { flush(): void } {
  const backpressure = new Backpressure();
  const writer = new LineWriter(stream, () => stream.writableLength > BACKLOG_BYTES && backpressure.set(true));
  stream.on("drain", () => backpressure.set(false));
  return { backpressure, send: (message) => void writer.write(message), flush: writer.flush };
}
