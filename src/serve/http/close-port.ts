import { Server, type Socket } from "node:net";
import { setImmediate as endOfTurn } from "node:timers/promises";
import { Deadline } from "../../time/deadline.ts";
import { sleep } from "../../time/wait.ts";

const WAIT_MS = 2000;
const POLL_MS = 10;

/** Returns a function that stops listening, and drops as few connections as the system allows. */
export function portCloser(server: Server): () => Promise<void> {
  const sockets = new Set<Socket>();
  let accepted = 0;
  server.on("connection", (socket) => {
    accepted++;
    sockets.add(socket.on("close", () => sockets.delete(socket)));
  });
  return async () => {
    const deadline = new Deadline(WAIT_MS);
    // Closing resets the connections that wait to be accepted, so it follows a turn in which there was none.
    await endOfTurn();
    for (let before = -1; before !== accepted && !deadline.hasExpired; await endOfTurn()) before = accepted;
    // The HTTP server's own close() would also cut idle connections, on which a request may be on its way.
    Server.prototype.close.call(server);
    while ([...sockets].some(({ bytesRead }) => bytesRead === 0) && !deadline.hasExpired) await sleep(POLL_MS);
    deadline.clear();
  };
}
