import type { IncomingMessage } from "node:http";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { settlesWithin } from "../../time/wait.ts";
import { Authorization, type Endpoint } from "./authorization.ts";
import type { HttpRequest } from "./client.ts";
import { amend, isRedirect, tappedFetch } from "./tap.ts";

const STAND_IN = { jsonrpc: "2.0", method: "stand-in" } as const;
const PING = '{"jsonrpc":"2.0","id":"session-check","method":"ping"}';
const GOODBYE_MS = 1000;

/** The HTTP requests of one Streamable HTTP session, as the SDK's transport makes them. */
export class Session {
  id: string | undefined;
  version: string | undefined;
  /** The SDK's last POST. The next is the same but for its body, as long as the session and version are. */
  private usual: { request: HttpRequest; id: string | undefined; version: string | undefined } | undefined;

  constructor(private readonly endpoint: Endpoint) {}

  async post(authorization: Authorization, request: Partial<HttpRequest>): Promise<IncomingMessage> {
    const { id, version, usual } = this;
    // Repeating it spares each call a transport, and the Headers and Response objects of a fetch.
    if (usual && version && usual.id === id && usual.version === version) {
      const response = await authorization.send(amend(usual.request, request));
      if (!isRedirect(response)) return response;
      // The request has not run, and the SDK decides whether to follow.
      response.resume();
      this.usual = undefined;
    }
    const [response, asked] = await this.exchange(authorization, request, (transport) => transport.send(STAND_IN));
    if (asked.url.href === this.endpoint.url.href) this.usual = { request: asked, id, version };
    return response;
  }

  async get(lastEventId: string, signal: AbortSignal): Promise<IncomingMessage> {
    const request = { signal, optional: true };
    const [response] = await this.exchange(new Authorization(this.endpoint), request, (transport) =>
      transport.resumeStream(lastEventId),
    );
    return response;
  }

  /** Whether the server has really forgotten the session, for a request must never be sent again on a guess. */
  async isGone(signal: AbortSignal): Promise<boolean> {
    const response = await this.post(new Authorization(this.endpoint), { body: [PING], signal }).catch(() => undefined);
    response?.resume();
    return response?.statusCode === 400 || response?.statusCode === 404;
  }

  async end(): Promise<void> {
    if (!this.id) return;
    const request = { signal: AbortSignal.timeout(GOODBYE_MS), optional: true };
    const goodbye = this.exchange(new Authorization(this.endpoint), request, (transport) =>
      transport.terminateSession(),
    );
    await settlesWithin(
      goodbye.then(([response]) => response.resume()),
      GOODBYE_MS,
    );
  }

  /** One HTTP request, made by a transport of its own, so that its response and its failure are its alone. */
  private async exchange(
    authorization: Authorization,
    request: Partial<HttpRequest>,
    act: (transport: StreamableHTTPClientTransport) => Promise<void>,
  ): Promise<Exchange> {
    let taken: Exchange | undefined;
    const take = (...exchange: Exchange): undefined => {
      taken = exchange;
    };
    const transport = new StreamableHTTPClientTransport(this.endpoint.url, {
      sessionId: this.id,
      fetch: tappedFetch(() => ({ authorization, request, take })),
    });
    if (this.version) transport.setProtocolVersion(this.version);
    await act(transport);
    this.id ??= transport.sessionId;
    return taken as Exchange;
  }
}

type Exchange = [response: IncomingMessage, asked: HttpRequest];
