import type { IncomingMessage } from "node:http";
import { timeoutSignal } from "../../time/deadline.ts";
import { settlesWithin } from "../../time/wait.ts";
import { Authorization, type Endpoint } from "./authorization.ts";
import { type HttpRequest, POST_HEADERS } from "./client.ts";

const PING = '{"jsonrpc":"2.0","id":"session-check","method":"ping"}';
const DELETE_TIMEOUT_MS = 1000;

type RequestParts = Partial<Omit<HttpRequest, "url" | "method">>;

/** Makes the requests of Streamable HTTP, each with the session id and protocol version that the server gave. */
export class StreamableRequests {
  sessionId: string | undefined;
  version: string | undefined;

  constructor(private readonly endpoint: Endpoint) {}

  async post(request: RequestParts, authorization?: Authorization): Promise<IncomingMessage> {
    const headers = { ...POST_HEADERS, ...request.headers };
    const response = await this.send("POST", { ...request, headers }, authorization);
    if ((response.statusCode ?? 0) < 300)
      this.sessionId ??= response.headers["mcp-session-id"]?.toString() || undefined;
    return response;
  }

  get(lastEventId: string, signal: AbortSignal): Promise<IncomingMessage> {
    const headers = { accept: "text/event-stream", ...(lastEventId && { "last-event-id": lastEventId }) };
    return this.send("GET", { headers, signal, optional: true });
  }

  /** Asks whether the server has really forgotten the session, since a request must never be sent again on a guess. */
  async isSessionGone(signal: AbortSignal): Promise<boolean> {
    const response = await this.post({ body: [PING], signal }).catch(() => undefined);
    response?.resume();
    return response?.statusCode === 400 || response?.statusCode === 404;
  }

  async endSession(): Promise<void> {
    if (!this.sessionId) return;
    const request = { signal: timeoutSignal(DELETE_TIMEOUT_MS), optional: true };
    const deleted = this.send("DELETE", request).then((response) => response.resume());
    await settlesWithin(deleted, DELETE_TIMEOUT_MS);
  }

  private send(
    method: string,
    request: RequestParts,
    authorization = new Authorization(this.endpoint),
  ): Promise<IncomingMessage> {
    const headers = {
      ...(this.sessionId && { "mcp-session-id": this.sessionId }),
      ...(this.version && { "mcp-protocol-version": this.version }),
      ...request.headers,
    };
    return authorization.send({ ...request, url: this.endpoint.url, method, headers });
  }
}
