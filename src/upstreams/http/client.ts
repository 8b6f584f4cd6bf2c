import { request as httpRequest, type IncomingMessage, type RequestOptions } from "node:http";
import { getProxyForUrl } from "proxy-from-env";
import { messageOf } from "../../text/message.ts";
import { IDENTITY } from "../../wire/protocol.ts";
import { NotRunError } from "../upstream.ts";

export interface HttpRequest {
  url: URL;
  method: string;
  headers: Record<string, string>;
  body?: readonly (string | Buffer)[] | undefined;
  signal?: AbortSignal | undefined;
  /** Nothing depends on its success. */
  optional?: boolean;
}

/** Failures that come before a single byte of the request can have been sent. */
const NEVER_CONNECTED = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|EHOSTUNREACH|ENETUNREACH)$|CERT|TLS|SSL|VERIFY/;
const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;
const USER_AGENT = `${IDENTITY.name}/${IDENTITY.version}`;
const proxies = new Map<string, Promise<RequestOptions["agent"]>>();

/** One HTTP request. Node's fetch would give up on a call after five silent minutes, and takes twice as long. */
export async function sendHttp({ url, method, headers, body, signal }: HttpRequest): Promise<IncomingMessage> {
  const send = url.protocol === "https:" ? (await import("node:https")).request : httpRequest;
  const agent = await proxyFor(url);
  const length = body && { "content-length": `${body.reduce((sum, part) => sum + Buffer.byteLength(part), 0)}` };
  return new Promise((resolve, reject) => {
    const request = send(
      url,
      { method, headers: { "user-agent": USER_AGENT, ...headers, ...length }, signal, agent },
      resolve,
    );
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

function proxyFor(url: URL): Promise<RequestOptions["agent"]> | undefined {
  const proxy = LOOPBACK.test(url.hostname) ? "" : getProxyForUrl(url.href);
  if (!proxy) return undefined;
  const agent = proxies.get(proxy) ?? import("./proxy.ts").then(({ proxyAgent }) => proxyAgent(proxy));
  proxies.set(proxy, agent);
  return agent;
}
