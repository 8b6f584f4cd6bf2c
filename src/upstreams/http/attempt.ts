import type { ClientRequest, IncomingMessage } from "node:http";
import type { Socket } from "node:net";
import { messageOf } from "../../text/message.ts";

/** Many servers close an idle connection after 5 s, and a request that crosses the close has an unknown outcome. */
const MAX_IDLE_MS = 4000;
/** By the wall clock, which also runs while the machine sleeps and its connections are forgotten. */
const idleSince = new WeakMap<Socket, number>();

/** A request got no response. */
export class AttemptError extends Error {
  constructor(
    cause: unknown,
    /** Whether any of the request can have reached the server. */
    readonly wasSent: boolean,
    /** Whether it was on a connection kept from an earlier request. */
    readonly wasReused: boolean,
  ) {
    super(messageOf(cause), { cause });
  }
}

/** Writes a request only once its connection is known to be up, so that a failure says whether it left. */
export function attempt(
  request: ClientRequest,
  body: readonly (string | Buffer)[] = [],
  sent?: () => void,
): Promise<IncomingMessage> {
  return new Promise((resolve, reject) => {
    let wasSent = false;
    let isReused = false;
    const fail = (cause: unknown): void => {
      reject(new AttemptError(cause, wasSent, isReused));
      request.destroy();
    };
    const write = (socket: Socket): void => {
      if (!socket.writable) fail("the connection was closed");
      if (request.destroyed) return;
      wasSent = true;
      sent?.();
      for (const part of body.slice(0, -1)) request.write(part);
      request.end(body.at(-1));
    };
    request.on("error", fail);
    request.on("response", (response) => {
      const { socket } = response;
      response.on("end", () => idleSince.set(socket, Date.now()));
      resolve(response);
    });
    // The agent would pass the proxy's refusal off as the server's response.
    request.on("proxyConnect", ({ statusCode, statusText }) => {
      if (statusCode !== 200) fail(`it answered HTTP ${statusCode} ${statusText}`);
    });
    request.on("socket", (socket: Socket & { secureConnecting?: boolean }) => {
      const since = idleSince.get(socket);
      isReused = request.reusedSocket || since !== undefined;
      if (since !== undefined && Date.now() - since > MAX_IDLE_MS) fail("the connection was idle for too long");
      // The server's close may be waiting unread. Node reads its sockets between one immediate and the next.
      else if (isReused) setImmediate(() => setImmediate(write, socket));
      else if (socket.secureConnecting) socket.once("secureConnect", () => write(socket));
      else if (socket.connecting) socket.once("connect", () => write(socket));
      else write(socket);
    });
  });
}
