import { request as httpRequest, type IncomingMessage, type RequestOptions } from "node:http";
import type { Environment } from "../../config/origin.ts";
import { messageOf } from "../../text/message.ts";
import { IDENTITY } from "../../wire/protocol.ts";
import { NotRunError } from "../upstream.ts";
import { proxyFor } from "./proxy.ts";

export interface HttpRequest {
  url: URL;
  method: string;
  headers: Record<string, string>;
  body?: readonly (string | Buffer)[] | undefined;
  signal?: AbortSignal | undefined;
  /** Nothing depends on its success. */
  optional?: boolean;
}

export const POST_HEADERS = { accept: "application/json, text/event-stream", "content-type": "application/json" };

/** Failures that come before a single byte of the request can have been sent. */
const NEVER_CONNECTED = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|EHOSTUNREACH|ENETUNREACH)$|CERT|TLS|SSL|VERIFY/;
const USER_AGENT = `${IDENTITY.name}/${IDENTITY.version}`;
const proxyAgents = new Map<string, Promise<RequestOptions["agent"]>>();

/** One HTTP request. Node's fetch would give up on a call after five silent minutes, and takes twice as long. */
export async function sendHttp(
  { url, method, headers, body, signal }: HttpRequest,
  env: Environment,
): Promise<IncomingMessage> {
  const send = url.protocol === "https:" ? (await import("node:https")).request : httpRequest;
  const proxy = proxyFor(url, env);
  const agent = proxy ? await agentFor(proxy) : undefined;
  const length = body && { "content-length": `${body.reduce((sum, part) => sum + Buffer.byteLength(part), 0)}` };
  const options = { method, headers: { "user-agent": USER_AGENT, ...headers, ...length }, signal, agent };
  return new Promise((resolve, reject) => {
    const request = send(url, options, resolve);
    request.on("error", (error: NodeJS.ErrnoException) => {
      const cause = messageOf(error);
      const unsent = NEVER_CONNECTED.test(error.code ?? "");
      reject(
        unsent ? new NotRunError(`cannot reach ${url.origin}: ${cause}`) : new Error(`the connection broke: ${cause}`),
      );
    });
    for (const part of body?.slice(0, -1) ?? []) request.write(part);
    request.end(body?.at(-1));
  });
}

function agentFor(proxy: string): Promise<RequestOptions["agent"]> {
  const agent = proxyAgents.get(proxy) ?? import("./proxy-agent.ts").then(({ proxyAgent }) => proxyAgent(proxy));
  proxyAgents.set(proxy, agent);
  return agent;
}
