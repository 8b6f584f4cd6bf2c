import type { IncomingMessage } from "node:http";
import type { Json } from "../../wire/json.ts";
import { IDENTITY } from "../../wire/protocol.ts";
import type { Credential } from "../auth/credential.ts";
import { CredentialError } from "../upstream.ts";
import { type HttpRequest, sendHttp } from "./client.ts";

/** A server's address, with the headers and credential that every request to it carries. */
export interface Endpoint {
  url: URL;
  headers: Record<string, string>;
  credential: Credential | undefined;
  secrets: Set<string>;
}

/** One message's trip to the server, which may renew the token and go again, once. */
export class Authorization {
  private token: string | undefined;
  private renewed = false;

  constructor(private readonly endpoint: Endpoint) {}

  /** The SDK's transports, which decide where requests go, never leave the endpoint's origin. */
  async send(request: HttpRequest): Promise<IncomingMessage> {
    const { credential, headers, secrets } = this.endpoint;
    if (!this.renewed) this.token = await credential?.token();
    if (this.token) secrets.add(this.token);
    const response = await sendHttp({
      ...request,
      headers: {
        "user-agent": `${IDENTITY.name}/${IDENTITY.version}`,
        ...headers,
        ...request.headers,
        ...(this.token ? { authorization: `Bearer ${this.token}` } : {}),
      },
    });
    if (response.statusCode !== 401) return response;
    response.resume();
    // Only a message that waits for an answer is worth a refresh: some servers refuse every GET or DELETE.
    if (request.optional) return response;
    if (this.mayRenew) {
      await this.renew(response.headers["www-authenticate"]);
      return this.send(request);
    }
    const advice = credential?.advice ?? 'Check its "headers" in the config.';
    throw new CredentialError(`it refused the request as unauthorized (HTTP 401). ${advice}`);
  }

  /** Whether the reply is a JSON-RPC error about the token, and a new token is worth a try. */
  isRefusedBy(reply: Json): boolean {
    const message = reply.get("error")?.get("message")?.string ?? "";
    return this.mayRenew && this.token !== undefined && AUTH_FAILURE.test(message);
  }

  async renew(challenge?: string): Promise<void> {
    this.renewed = true;
    this.token = await this.endpoint.credential?.renew(this.token, challenge);
  }

  private get mayRenew(): boolean {
    return !this.renewed && this.endpoint.credential !== undefined;
  }
}

const AUTH_FAILURE = /unauthori[sz]ed|token\W+(\w+\W+){0,2}expired|expired\W+(\w+\W+){0,2}token/i;
