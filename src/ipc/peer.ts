import type { Socket } from "node:net";
import { Backpressure } from "../wire/backpressure.ts";
import { LineWriter, readLines } from "../wire/lines.ts";
import { Peer, type PeerHandlers } from "../wire/peer.ts";

const BACKLOG_BYTES = 16 * 1024 * 1024;

/** JSON-RPC on a socket whose handshake is done. `backpressure` says when the other end has stopped reading. */
export function socketPeer(
  socket: Socket,
  handlers: Omit<PeerHandlers<never>, "invalid">,
): { peer: Peer; backpressure: Backpressure } {
  const backpressure = new Backpressure();
  const writer = new LineWriter(socket, () => socket.writableLength > BACKLOG_BYTES && backpressure.set(true));
  const peer = new Peer<never>((message) => void writer.write(message), { ...handlers, invalid: () => true });
  readLines(socket, {
    message: (message) => peer.receive(message),
    unreadable: (cause, edges) => peer.unreadable(cause, edges),
  });
  socket.on("drain", () => backpressure.set(false)).on("close", () => peer.end(new Error("it closed the connection")));
  socket.resume();
  return { peer, backpressure };
}
