import type { IncomingMessage } from "node:http";
import { discoverOAuthServerInfo } from "@modelcontextprotocol/sdk/client/auth.js";
import { checkResourceAllowed } from "@modelcontextprotocol/sdk/shared/auth-utils.js";
import type { Account } from "../../../home/tokens.ts";
import { timeoutSignal } from "../../../time/deadline.ts";
import { POST_HEADERS, sendHttp } from "../../http/client.ts";
import { followRedirects, RedirectError } from "../../http/redirect.ts";
import { type Challenge, joinScopes, readChallenge } from "./challenge.ts";
import { oauthFetch, REQUEST_TIMEOUT_MS } from "./requests.ts";
import type { Grant } from "./token-file.ts";

/** Opens no session, and is refused even by servers that let anyone shake hands. */
const PROBE = '{"jsonrpc":"2.0","id":0,"method":"tools/list"}';
const RESOURCE_METADATA_PATH = "/.well-known/oauth-protected-resource";

/** Finds out who gives tokens for a server, and what to ask for. */
export async function discover(account: Account, extraScope: string | undefined): Promise<Omit<Grant, "client">> {
  const { url, headers, oauth } = account.config;
  const server = new URL(url);
  const { resourceMetadataUrl, scope: challenged } = await askForChallenge(account, server);
  // The configured headers are for the server's own document, and not for an authorization server at the same origin.
  const isServers = ({ origin, href, pathname }: URL): boolean =>
    origin === server.origin && (href === resourceMetadataUrl?.href || pathname.startsWith(RESOURCE_METADATA_PATH));
  const fetchFn = oauthFetch(account, (target) => (isServers(target) ? headers : undefined));
  const found = await discoverOAuthServerInfo(server, { resourceMetadataUrl, fetchFn });
  const { resource, scopes_supported: supported } = found.resourceMetadata ?? {};
  if (resource && !checkResourceAllowed({ requestedResource: server, configuredResource: resource })) {
    throw new Error(`it asks for a token that is meant for another server, ${resource}`);
  }
  const metadata = found.authorizationServerMetadata;
  const wanted = joinScopes(oauth?.scope ?? challenged ?? supported?.join(" "), extraScope);
  // Some give a refresh token only for this scope. Alone, it would take the place of their default scopes.
  const offline = wanted && oauth?.scope === undefined && metadata?.scopes_supported?.includes("offline_access");
  const scope = offline ? joinScopes(wanted, "offline_access") : wanted;
  return { authorizationServer: found.authorizationServerUrl, metadata, resource, scope };
}

/** What the server says to a request with no token. One of the old transport says it only to a GET. */
async function askForChallenge(account: Account, server: URL): Promise<Challenge> {
  let response = await probe(account, server, "POST");
  if (response?.statusCode !== 401) response = await probe(account, server, "GET");
  return readChallenge(response?.headers["www-authenticate"] ?? "");
}

async function probe({ config, origin }: Account, url: URL, method: string): Promise<IncomingMessage | undefined> {
  const headers = { ...config.headers, ...POST_HEADERS };
  const body = method === "POST" ? [PROBE] : undefined;
  const request = { url, method, headers, body, signal: timeoutSignal(REQUEST_TIMEOUT_MS) };
  return followRedirects(request, async (each) => (await sendHttp(each, origin.env)).destroy()).catch((error) => {
    // A server may send a GET to its web site, and its metadata can be found without a challenge.
    if (!(error instanceof RedirectError)) throw error;
    return undefined;
  });
}
