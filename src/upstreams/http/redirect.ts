import type { IncomingMessage } from "node:http";
import type { HttpRequest } from "./client.ts";

const MAX_REDIRECTS = 5;
const REDIRECT_STATUSES: readonly number[] = [301, 302, 303, 307, 308];

/** The server answered with a redirect that is not followed. */
export class RedirectError extends Error {}

/** Sends a request, and follows the redirects that keep its method and stay within its origin. */
export async function followRedirects(
  request: HttpRequest,
  send: (request: HttpRequest) => Promise<IncomingMessage>,
  followed = 0,
): Promise<IncomingMessage> {
  const response = await send(request);
  const { statusCode: status = 0, headers } = response;
  if (status < 300 || status >= 400) return response;
  response.resume();
  const answer = `it answered HTTP ${status}`;
  if (!REDIRECT_STATUSES.includes(status) || !headers.location || !URL.canParse(headers.location, request.url.href)) {
    throw new RedirectError(`${answer}, with no new address to follow`);
  }
  if (followed === MAX_REDIRECTS) throw new RedirectError(`it redirected more than ${MAX_REDIRECTS} times in a row`);
  const url = new URL(headers.location, request.url);
  // The other statuses ask for a GET, which would drop the message.
  const keepsMethod = status >= 307 || request.method === "GET";
  // A server behind a TLS proxy often names itself with http:, and TLS is never given up.
  if (request.url.protocol === "https:" && url.protocol === "http:") url.protocol = "https:";
  if (keepsMethod && isWithinOrigin(request.url, url)) return followRedirects({ ...request, url }, send, followed + 1);
  // The query and the password are left out, since they may hold secrets.
  const address = `${url.protocol}//${url.host}${url.pathname}`;
  throw new RedirectError(`${answer}, a redirect to ${address}. If that is its new address, put it in the config.`);
}

/** Whether what is meant for `from` may go to `to`: the same origin or its `https:` form, and no other login. */
export function isWithinOrigin(from: URL, to: URL): boolean {
  const isUpgrade = from.protocol === "http:" && to.protocol === "https:" && !from.port;
  const addsLogin = (to.username || to.password) && (to.username !== from.username || to.password !== from.password);
  return to.host === from.host && (to.protocol === from.protocol || isUpgrade) && !addsLogin;
}
