import { request as httpRequest, type IncomingMessage, type RequestOptions } from "node:http";
import type { Environment } from "../../config/origin.ts";
import { IDENTITY } from "../../wire/protocol.ts";
import { NotRunError } from "../upstream.ts";
import { AttemptError, attempt } from "./attempt.ts";
import { proxyFor } from "./proxy.ts";

export interface HttpRequest {
  url: URL;
  method: string;
  headers: Record<string, string>;
  body?: readonly (string | Buffer)[] | undefined;
  signal?: AbortSignal | undefined;
  /** Nothing depends on its success. */
  optional?: boolean;
  /** It changes nothing, so it may be sent again if a kept connection breaks under it. */
  repeatable?: boolean;
  /** Hears that it is about to leave. */
  sent?: () => void;
}

/** The request has left, and its answer is lost. */
export class BrokenConnectionError extends Error {}

export const POST_HEADERS = { accept: "application/json, text/event-stream", "content-type": "application/json" };

const DEFAULT_HEADERS = {
  "user-agent": `${IDENTITY.name}/${IDENTITY.version}`,
  // A proxy that compresses a stream of events holds them back.
  "accept-encoding": "identity",
};
/** Node's own limit is 16 KB, which the cookies and policies of some sites exceed. */
const MAX_HEADER_BYTES = 256 * 1024;
/** The proxies that have forwarded a plain request after refusing it a tunnel. */
const forwarders = new Set<string>();

/** One HTTP request. Node's fetch would give up on a call after five silent minutes, and takes twice as long. */
export async function sendHttp(request: HttpRequest, env: Environment): Promise<IncomingMessage> {
  const { url } = request;
  const proxy = proxyFor(url, env);
  try {
    return await (proxy ? sendThrough(proxy, request) : sendWith(undefined, request));
  } catch (error) {
    if (!(error instanceof AttemptError)) throw error;
    if (error.wasSent) throw new BrokenConnectionError(`the connection broke: ${error.message}`);
    const route = proxy ? ` through the proxy ${new URL(proxy).host}` : "";
    throw new NotRunError(`cannot reach ${url.origin}${route}: ${error.message}`);
  }
}

async function sendThrough(proxy: string, request: HttpRequest): Promise<IncomingMessage> {
  const { proxyAgent } = await import("./proxy-agent.ts");
  const mayForward = request.url.protocol === "http:" && proxy.startsWith("http");
  if (!(mayForward && forwarders.has(proxy))) {
    try {
      return await sendWith(proxyAgent(proxy, "tunnel"), request);
    } catch (error) {
      // Many proxies open tunnels only to port 443.
      if (!(mayForward && error instanceof AttemptError && !error.wasSent)) throw error;
    }
  }
  const response = await sendWith(proxyAgent(proxy, "forward"), request);
  if ((response.statusCode ?? 0) < 400) forwarders.add(proxy);
  return response;
}

async function sendWith(agent: RequestOptions["agent"], request: HttpRequest): Promise<IncomingMessage> {
  const { url, method, body, signal, sent, repeatable = method === "GET" } = request;
  const send = url.protocol === "https:" ? (await import("node:https")).request : httpRequest;
  const length = body && { "content-length": `${body.reduce((sum, part) => sum + Buffer.byteLength(part), 0)}` };
  const headers = { ...DEFAULT_HEADERS, ...request.headers, ...length };
  // Each failure on a kept connection discards it, so this ends with a new one at the latest.
  for (;;) {
    try {
      return await attempt(send(url, { method, headers, signal, agent, maxHeaderSize: MAX_HEADER_BYTES }), body, sent);
    } catch (error) {
      const wasStale = error instanceof AttemptError && error.wasReused && (repeatable || !error.wasSent);
      if (!wasStale || signal?.aborted) throw error;
    }
  }
}
