import type { IncomingMessage } from "node:http";
import type { Origin } from "../../config/origin.ts";
import type { Json } from "../../wire/json.ts";
import type { Credential } from "../auth/credential.ts";
import { CredentialError, SessionLostError } from "../upstream.ts";
import { readBody } from "./body.ts";
import { type HttpRequest, sendHttp } from "./client.ts";
import type { Cookies } from "./cookies.ts";
import { followRedirects } from "./redirect.ts";

/** A server's address, with the headers and credential that every request to it carries. */
export interface Endpoint {
  url: URL;
  headers: Record<string, string>;
  credential: Credential | undefined;
  secrets: Set<string>;
  cookies: Cookies;
  /** Its environment says which proxy to use. */
  origin: Origin;
}

const REFUSED = "it refused the request as unauthorized (HTTP 401)";
const UNKNOWN_SESSION = /session (id )?not found|(unknown|invalid|no valid) session.?id|unknown session/i;
const AUTH_FAILURE = /unauthori[sz]ed|token\W+(\w+\W+){0,2}expired|expired\W+(\w+\W+){0,2}token/i;

/** Sends one message with the endpoint's credential. If the token is refused, it is renewed once. */
export class Authorization {
  private token: string | undefined;
  private renewed = false;
  private complaint: string | undefined;

  constructor(private readonly endpoint: Endpoint) {}

  /** `request.url` must be within the endpoint's origin, since the credential goes with it. */
  send(request: HttpRequest): Promise<IncomingMessage> {
    return followRedirects(request, (each) => this.sendWithToken(each));
  }

  private async sendWithToken(request: HttpRequest): Promise<IncomingMessage> {
    const { credential, headers, secrets, cookies, origin } = this.endpoint;
    // The process may end right after a DELETE, so a single-use refresh token is not spent on one.
    if (!this.renewed) this.token = await credential?.token(request.method === "DELETE");
    if (this.token) secrets.add(this.token);
    const bearer = this.token && { authorization: `Bearer ${this.token}` };
    const all = { ...headers, ...request.headers, ...bearer, ...cookies.headerFor(request.url, headers.cookie) };
    const response = await sendHttp({ ...request, headers: all }, origin.env);
    if (response.headers["set-cookie"]) await cookies.store(request.url, response.headers["set-cookie"]);
    // Only a message that waits for an answer is worth a refresh: some servers refuse every GET or DELETE.
    if (request.optional) return response;
    const challenge = response.statusCode === 403 ? response.headers["www-authenticate"] : undefined;
    if (challenge?.includes("insufficient_scope") && credential?.lacksScope) {
      response.resume();
      throw await credential.lacksScope(challenge);
    }
    if (response.statusCode !== 401) return response;
    // Some servers answer 401 for a session that they have forgotten, whatever the token.
    if (!request.headers["mcp-session-id"]) response.resume();
    else if (UNKNOWN_SESSION.test(`${await readBody(response).catch(() => "")}`)) throw new SessionLostError(REFUSED);
    credential?.challenged?.(response.headers["www-authenticate"] ?? "");
    if (!this.mayRenew) {
      throw credential?.refused(REFUSED) ?? new CredentialError(`${REFUSED}. Check its "headers" in the config.`);
    }
    await this.renew();
    return this.sendWithToken(request);
  }

  /** Whether the reply is a JSON-RPC error about the token, and a new token is worth a try. */
  isRefusedBy(reply: Json): boolean {
    if (!this.mayRenew || this.token === undefined) return false;
    this.complaint = reply.get("error")?.get("message")?.string;
    return AUTH_FAILURE.test(this.complaint ?? "");
  }

  async renew(): Promise<void> {
    this.renewed = true;
    this.token = await this.endpoint.credential?.renew(this.token).catch((error: Error) => {
      // The server may have meant something other than the token, so its own words are kept.
      throw this.complaint ? new CredentialError(`${this.complaint}\n${error.message}`, { cause: error }) : error;
    });
  }

  private get mayRenew(): boolean {
    return !this.renewed && this.endpoint.credential !== undefined;
  }
}
