import type { IncomingMessage } from "node:http";
import { timeoutSignal } from "../../time/deadline.ts";
import { settlesWithin } from "../../time/wait.ts";
import { Json } from "../../wire/json.ts";
import { IDENTITY } from "../../wire/protocol.ts";
import { SessionLostError } from "../upstream.ts";
import { Authorization, type Endpoint } from "./authorization.ts";
import { isEventStream, readBody, readEvents } from "./body.ts";
import { type HttpRequest, POST_HEADERS } from "./client.ts";
import { complaintAboutSession, failureOf, plainRefusal } from "./failure.ts";

/** Not a ping, which servers may answer without a session. */
const SESSION_CHECK = '{"jsonrpc":"2.0","id":0,"method":"tools/list"}';
const PING = '{"jsonrpc":"2.0","id":0,"method":"ping"}';
const SESSION_CHECK_MS = 5000;
const DELETE_TIMEOUT_MS = 1000;
/** What a server answers when its code stumbles over a session that it lacks. */
export const WORDLESS_STATUSES: readonly number[] = [400, 500];

type RequestParts = Partial<Omit<HttpRequest, "url" | "method">>;

/** Makes the requests of Streamable HTTP, each with the session id and protocol version that the server gave. */
export class StreamableRequests {
  sessionId: string | undefined;
  version: string | undefined;

  constructor(private readonly endpoint: Endpoint) {}

  async post(request: RequestParts, authorization?: Authorization): Promise<IncomingMessage> {
    const headers = { ...POST_HEADERS, ...request.headers };
    const sentWith = this.sessionId;
    const response = await this.send("POST", { ...request, headers }, authorization);
    // The session that a response names counts, unless a newer one has been named since its request left.
    if ((response.statusCode ?? 0) < 300 && this.sessionId === sentWith) {
      this.sessionId = response.headers["mcp-session-id"]?.toString() || sentWith;
    }
    return response;
  }

  /** Opens a stream of events. It is `optional` unless a call waits for it. */
  get(lastEventId: string, signal: AbortSignal, optional: boolean): Promise<IncomingMessage> {
    const headers = { accept: "text/event-stream", ...(lastEventId && { "last-event-id": lastEventId }) };
    return this.send("GET", { headers, signal, optional });
  }

  /**
   * Asks whether the server has really forgotten the session, since a tool's own error can sound the same.
   * If it has, gives the words with which it refused.
   */
  async refusalOfSession(): Promise<string | undefined> {
    try {
      const response = await this.ask(SESSION_CHECK);
      if ((response.statusCode ?? 0) >= 400) {
        const { words, sessionLost } = await failureOf(response);
        return sessionLost === "no" ? undefined : words;
      }
      const reply = await firstReply(response);
      return reply && complaintAboutSession(reply);
    } catch (error) {
      return error instanceof SessionLostError ? error.message : undefined;
    }
  }

  /**
   * For a server that only fails on a session that it doesn't know, and says nothing of why. The session is gone if
   * not even a ping passes on it, while another can be opened. If so, gives the words with which the ping failed.
   */
  async failureOfSession(): Promise<string | undefined> {
    const failedPing = async (): Promise<string | undefined> => {
      const response = await this.ask(PING);
      if (WORDLESS_STATUSES.includes(response.statusCode ?? 0)) return (await failureOf(response)).words;
      return void response.destroy();
    };
    try {
      if ((await failedPing()) === undefined) return undefined;
      const other = new StreamableRequests(this.endpoint);
      const params = { protocolVersion: this.version, capabilities: {}, clientInfo: IDENTITY };
      (await other.ask(JSON.stringify({ jsonrpc: "2.0", id: 0, method: "initialize", params }))).destroy();
      await other.endSession();
      // The server may have been down a moment ago, and have kept the session.
      return other.sessionId === undefined ? undefined : await failedPing();
    } catch {
      return undefined;
    }
  }

  /** For a failure that came with no request, and so has no words to compare. */
  async seemsForgotten(): Promise<boolean> {
    return !!this.sessionId && ((await this.refusalOfSession()) ?? (await this.failureOfSession())) !== undefined;
  }

  async endSession(): Promise<void> {
    if (!this.sessionId) return;
    const request = { signal: timeoutSignal(DELETE_TIMEOUT_MS), optional: true };
    const deleted = this.send("DELETE", request).then((response) => response.resume());
    await settlesWithin(deleted, DELETE_TIMEOUT_MS);
  }

  private ask(body: string): Promise<IncomingMessage> {
    return this.post({ body: [body], signal: timeoutSignal(SESSION_CHECK_MS), repeatable: true });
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

async function firstReply(response: IncomingMessage): Promise<Json | undefined> {
  if (!isEventStream(response)) {
    const body = await readBody(response);
    return plainRefusal(body) ?? Json.fromText(`${body}`);
  }
  return new Promise((resolve, reject) => {
    readEvents(response, undefined, {
      event({ data }) {
        const message = Json.fromText(`${data}`);
        if (!message || message.get("method")) return;
        resolve(message);
        response.destroy();
      },
    }).then(() => resolve(undefined), reject);
  });
}
