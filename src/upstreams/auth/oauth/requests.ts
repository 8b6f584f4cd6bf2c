import type { refreshAuthorization } from "@modelcontextprotocol/sdk/client/auth.js";
import { OAuthError } from "@modelcontextprotocol/sdk/server/auth/errors.js";
import type { FetchLike } from "@modelcontextprotocol/sdk/shared/transport.js";
import { mask } from "../../../config/mask.ts";
import type { Account } from "../../../home/tokens.ts";
import { messageOf } from "../../../text/message.ts";
import { timeoutSignal } from "../../../time/deadline.ts";
import { seconds } from "../../../time/wait.ts";
import { Json } from "../../../wire/json.ts";
import { readBody } from "../../http/body.ts";
import { sendHttp } from "../../http/client.ts";
import type { Grant } from "./token-file.ts";

export const REQUEST_TIMEOUT_MS = 30_000;
const MAX_CAUSE_CHARS = 400;

/** The `fetch` for the SDK's OAuth functions: through the same proxy as MCP requests, and with a time limit. */
export function oauthFetch(account: Account, headersFor?: (url: URL) => Record<string, string> | undefined): FetchLike {
  return async (address, init = {}) => {
    const url = checkedUrl(account, address);
    const signal = timeoutSignal(REQUEST_TIMEOUT_MS);
    try {
      const headers = { ...headersFor?.(url), ...Object.fromEntries(new Headers(init.headers)) };
      const request = { url, method: init.method ?? "GET", headers, body: init.body ? [String(init.body)] : undefined };
      const response = await sendHttp({ ...request, signal }, account.origin.env);
      const status = response.statusCode;
      const { location } = response.headers;
      const text = (await readBody(response)).toString();
      // The SDK quotes bodies in its errors, and JSON.parse quotes their first few characters, which no mask would find.
      const isSuccess = status === 200 || status === 201;
      if (isSuccess && !Json.fromText(text)) throw new Error(`${url.origin}${url.pathname} did not answer with JSON`);
      const body = isSuccess ? text : mask(text, account.secrets) || null;
      return new Response(body, { status, headers: location ? { location } : {} });
    } catch (error) {
      throw signal.aborted ? new Error(`${url.origin} gave no answer in ${seconds(REQUEST_TIMEOUT_MS)}`) : error;
    }
  };
}

/** What every request to the token endpoint needs. A configured client's secret is never stored with the tokens. */
export function tokenRequest(
  account: Account,
  { metadata, client, resource }: Grant,
): Omit<Parameters<typeof refreshAuthorization>[1], "refreshToken"> {
  const { clientId, clientSecret } = account.config.oauth ?? {};
  const secret = (client.client_id === clientId && clientSecret) || client.client_secret;
  if (secret) account.secrets.add(secret).add(Buffer.from(`${client.client_id}:${secret}`).toString("base64"));
  return { metadata, resource, clientInformation: { ...client, client_secret: secret }, fetchFn: oauthFetch(account) };
}

/** An address that the server has supplied. It must be a web address, and no less secure than the server's own. */
export function checkedUrl({ config }: Account, address: string | URL): URL {
  const url = new URL(address);
  const allowed = new URL(config.url).protocol === "https:" ? ["https:"] : ["https:", "http:"];
  if (allowed.includes(url.protocol)) return url;
  throw new Error(`it names a ${url.protocol} address for OAuth, and only ${allowed.join(" or ")} will do`);
}

export function describeFailure(error: unknown): string {
  const text = error instanceof OAuthError ? `${error.errorCode} ${error.message}` : messageOf(error);
  // The SDK puts its whole failure to parse an error page before the page.
  return text
    .replace(/Invalid OAuth error response: .*?Raw body: /s, "")
    .replace(/\s+/g, " ")
    .trim()
    .slice(0, MAX_CAUSE_CHARS);
}
