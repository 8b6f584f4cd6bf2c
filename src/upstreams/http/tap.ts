import type { IncomingMessage } from "node:http";
import type { FetchLike } from "@modelcontextprotocol/sdk/shared/transport.js";
import { RpcError } from "../../wire/errors.ts";
import type { Json } from "../../wire/json.ts";
import { edgesOf } from "../../wire/lines.ts";
import { NotRunError } from "../upstream.ts";
import type { Authorization } from "./authorization.ts";
import { deliverBody, readBody } from "./body.ts";
import type { HttpRequest } from "./client.ts";

// The SDK's transports keep the session, the protocol headers and the rules for redirects. They would also parse
// and rebuild every message, so the fetch that they are given carries the bodies past them, in both directions.

export interface Tap {
  authorization: Authorization;
  /** What to send in place of what the SDK made of its stand-in message. */
  request?: Partial<HttpRequest>;
  /** Takes any response but a redirect, with what the SDK asked for, and returns the body that the SDK is to see. */
  take(response: IncomingMessage, asked: HttpRequest): ReadableStream | undefined;
}

export function tappedFetch(tapFor: (init: RequestInit) => Tap): FetchLike {
  return async (url, init = {}) => {
    const tap = tapFor(init);
    const method = init.method ?? "GET";
    const asked = {
      url: new URL(url),
      method,
      headers: Object.fromEntries(new Headers(init.headers)),
      signal: init.signal ?? undefined,
    };
    const response = await tap.authorization.send(amend(asked, tap.request));
    const { statusCode = 0, headers } = response;
    if (isRedirect(response)) {
      response.resume();
      return new Response(null, { status: statusCode, headers: pick(response, "location") });
    }
    const body = tap.take(response, asked);
    const session = statusCode < 300 && headers["mcp-session-id"] ? pick(response, "mcp-session-id") : {};
    return new Response(body, {
      status: method === "GET" ? 200 : 202,
      headers: { ...session, ...pick(response, "content-type") },
    });
  };
}

export function amend(request: HttpRequest, changes: Partial<HttpRequest> | undefined): HttpRequest {
  return { ...request, ...changes, headers: { ...request.headers, ...changes?.headers } };
}

export function isRedirect({ statusCode = 0 }: IncomingMessage): boolean {
  return statusCode >= 300 && statusCode < 400;
}

/** The server turned a request away at the HTTP level. */
export class HttpRefusal extends NotRunError {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export interface Failure {
  error: Error;
  /** Whether it means that the session is gone. A tool's own error can sound like that, which makes it "perhaps". */
  sessionLost: "yes" | "perhaps" | "no";
}

/** Reads a response with a status of 400 or more. */
export async function failureOf(response: IncomingMessage): Promise<Failure> {
  const status = response.statusCode ?? 0;
  const body = await readBody(response);
  const text = edgesOf(body).replace(/\s+/g, " ").trim();
  const message = `it answered HTTP ${status} ${response.statusMessage ?? ""}${text && `: ${text}`}`;
  let reply: Json | undefined;
  deliverBody(body, {
    message(parsed) {
      reply = parsed;
    },
    // Error pages are mostly not JSON; the text above says what they hold.
    unreadable() {},
  });
  const rpcError = reply?.get("jsonrpc") && reply.get("error");
  const answersUs = rpcError && reply?.get("id")?.kind === "number";
  // The specification says 404, and many servers say 400.
  const soundsLost = status === 404 || (status === 400 && /session|not initiali[sz]ed/i.test(text));
  const sessionLost = !soundsLost ? "no" : status === 404 && !answersUs ? "yes" : "perhaps";
  if (rpcError && (answersUs || status === 400)) return { sessionLost, error: RpcError.from(rpcError) };
  // A proxy's 5xx may come after the server has done the work.
  return { sessionLost, error: status < 500 ? new HttpRefusal(status, message) : new Error(message) };
}

function pick(response: IncomingMessage, name: string): Record<string, string> {
  const value = response.headers[name];
  return typeof value === "string" ? { [name]: value } : {};
}
