import type { IncomingMessage, ServerResponse } from "node:http";
import { Refusal } from "./refusal.ts";
import type { ServeSettings } from "./settings.ts";

const HOST = /^(\[[\da-f:.]+\]|[\w.-]+)(?::\d+)?$/;
/** No stranger's DNS record can make a page's host one of these. */
const FIXED_NAME = /^(localhost|\d+\.\d+\.\d+\.\d+|\[.*\])$/;

/** Refuses what a web page may have sent, unless its origin is allowed. Then it may read the response too. */
export function guardAgainstBrowsers(
  { headers }: IncomingMessage,
  response: ServerResponse,
  { publicUrl, allowedOrigins }: ServeSettings,
  listenHost: string,
): void {
  const host = headers.host?.toLowerCase() ?? "";
  const name = HOST.exec(host)?.[1] ?? "";
  if (!FIXED_NAME.test(name) && name !== publicUrl?.hostname && name !== listenHost)
    throw new Refusal(403, "This server does not answer to that Host. Its name goes in $serve.publicUrl.");
  const { origin } = headers;
  if (origin === undefined || origin === `http://${host}` || origin === publicUrl?.origin) return;
  if (!allowedOrigins.includes(origin)) throw new Refusal(403, "This Origin is not in $serve.allowedOrigins.");
  response
    .setHeader("access-control-allow-origin", origin)
    .setHeader("access-control-expose-headers", "mcp-session-id, www-authenticate, retry-after")
    .setHeader("vary", "origin");
}

export function answerPreflight({ headers }: IncomingMessage, response: ServerResponse): void {
  response
    .writeHead(204, {
      "access-control-allow-methods": "GET, POST, DELETE",
      "access-control-allow-headers": headers["access-control-request-headers"] ?? "",
      "access-control-max-age": "600",
    })
    .end();
}
