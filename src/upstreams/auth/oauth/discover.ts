import type { IncomingMessage } from "node:http";
import type { Account } from "../../../home/tokens.ts";
import { LEGACY_VERSION } from "../../../wire/protocol.ts";
import { POST_HEADERS, sendHttp } from "../../http/client.ts";
import { followRedirects, RedirectError } from "../../http/redirect.ts";
import { type Challenge, readChallenge, storedChallenge } from "./challenge.ts";
import { entraScopes, providerOf } from "./providers.ts";
import {
  askProvider,
  checkedUrl,
  type Fields,
  listIn,
  ProviderError,
  type ProviderRequest,
  textIn,
  withTimeLimit,
} from "./requests.ts";
import { joinScopes, OFFLINE, scopesIn } from "./scopes.ts";
import type { Grant, ProviderMetadata } from "./token-file.ts";

/** Opens no session, and is refused even by servers that let anyone shake hands. */
const PROBE = '{"jsonrpc":"2.0","id":0,"method":"tools/list"}';
const RESOURCE_METADATA_PATH = "/.well-known/oauth-protected-resource";

/** Finds out who gives tokens for a server, and what to ask for. */
export async function discover(account: Account, extraScope: string | undefined): Promise<Omit<Grant, "client">> {
  const { url, oauth = {} } = account.config;
  const server = new URL(url);
  const challenge = await askForChallenge(account, server);
  const about = await resourceMetadata(account, server, challenge.resourceMetadata);
  const authorizationServer = listIn(about?.authorization_servers)?.[0] ?? `${server.origin}/`;
  const metadata = await providerMetadata(account, checkedUrl(account, authorizationServer));
  const named = listIn(about?.resource)?.[0];
  const provider = providerOf({ authorizationServer, metadata }, named);
  const isEntra = provider === "entra";
  // Entra's names for an API are not addresses, so they cannot be compared with the server's.
  const isComparable = named !== undefined && (!isEntra || /^https?:/i.test(named));
  if (oauth.resource === undefined && isComparable && !covers(named, server)) {
    throw new Error(
      `it asks for a token that is meant for another server, ${named}. If that is right, set oauth.resource`,
    );
  }
  // The query is left out, since it may hold a key.
  const resource = named ?? `${server.origin}${server.pathname === "/" ? "" : server.pathname}`;

  const offered = challenge.scope ?? listIn(about?.scopes_supported)?.join(" ");
  let scope = joinScopes(oauth.scope ?? (isEntra ? entraScopes(offered, resource) : offered), extraScope);
  // Some give a refresh token only for this scope. Alone, it would take the place of their default scopes.
  if (isEntra || (scope && oauth.scope === undefined && metadata?.scopes_supported?.includes(OFFLINE)))
    scope = joinScopes(scope, OFFLINE);
  if (provider === "google") scope = joinScopes(...scopesIn(scope).filter((each) => each !== OFFLINE));
  return {
    authorizationServer,
    metadata,
    provider,
    scope,
    resource: (oauth.resource ?? (!isEntra && resource)) || undefined,
  };
}

/** Whether the server is at the resource's address, or below it. */
function covers(resource: string, server: URL): boolean {
  const folderOf = ({ origin, pathname }: URL): string => `${origin}${pathname.replace(/\/?$/, "/")}`;
  return URL.canParse(resource) && folderOf(server).startsWith(folderOf(new URL(resource)));
}

export function resourceMetadata(
  account: Account,
  server: URL,
  named: string | undefined,
): Promise<Fields | undefined> {
  const given = named && URL.canParse(named, server.href) ? [new URL(named, server).href] : [];
  const root = `${server.origin}${RESOURCE_METADATA_PATH}`;
  const addresses = [...given, `${root}${server.pathname.replace(/\/$/, "")}${server.search}`, root];
  // The configured headers are for the server's own document, and not for an authorization server at the same origin.
  const headersFor = ({ origin, href }: URL): Record<string, string> | undefined =>
    origin === server.origin && (given.includes(href) || href.startsWith(root)) ? account.config.headers : undefined;
  const found = firstDocument(
    account,
    addresses,
    (fields) => fields.resource ?? fields.authorization_servers,
    headersFor,
  );
  // A server that has named no document may have none, and fail on any path that it does not know.
  return given.length > 0 ? found : found.catch(() => undefined);
}

/** The issuer is not compared with the address, since Atlassian's and Slack's differ from theirs. */
async function providerMetadata(account: Account, { origin, pathname }: URL): Promise<ProviderMetadata | undefined> {
  const path = pathname.replace(/\/$/, "");
  const addresses = [
    `${origin}/.well-known/oauth-authorization-server${path}`,
    `${origin}/.well-known/openid-configuration${path}`,
    `${origin}${path}/.well-known/openid-configuration`,
    `${origin}${path}/.well-known/oauth-authorization-server`,
  ];
  const found = await firstDocument(account, addresses, (fields) => textIn(fields.authorization_endpoint));
  if (!found) return undefined;
  const methods = listIn(found.code_challenge_methods_supported);
  // Entra supports PKCE and does not say so, so only a list that lacks S256 is a refusal.
  if (methods && !methods.includes("S256"))
    throw new Error(`its provider lacks PKCE with S256, and has only ${methods}`);
  return {
    issuer: textIn(found.issuer),
    authorization_endpoint: textIn(found.authorization_endpoint),
    token_endpoint: textIn(found.token_endpoint),
    registration_endpoint: textIn(found.registration_endpoint),
    scopes_supported: listIn(found.scopes_supported),
    grant_types_supported: listIn(found.grant_types_supported),
    token_endpoint_auth_methods_supported: listIn(found.token_endpoint_auth_methods_supported),
    authorization_response_iss_parameter_supported: found.authorization_response_iss_parameter_supported === true,
  };
}

/** Undefined if every address says that it has none, which a web site may do with a page or a redirect. */
async function firstDocument(
  account: Account,
  addresses: string[],
  needed: (fields: Fields) => unknown,
  headersFor?: ProviderRequest["headersFor"],
): Promise<Fields | undefined> {
  let failure: unknown;
  for (const address of new Set(addresses)) {
    try {
      return await askProvider(account, address, needed, {
        headers: { "mcp-protocol-version": LEGACY_VERSION },
        headersFor,
      });
    } catch (error) {
      const isAbsent = error instanceof RedirectError || (error instanceof ProviderError && error.status < 500);
      if (!isAbsent) failure ??= error;
    }
  }
  if (failure) throw failure;
  return undefined;
}

/** What the server says to a request with no token. One of the old transport says it only to a GET. */
async function askForChallenge(account: Account, server: URL): Promise<Partial<Challenge>> {
  let response = await probe(account, server, "POST");
  if (response?.statusCode !== 401) response = await probe(account, server, "GET");
  const challenge = readChallenge(response?.headers["www-authenticate"] ?? "");
  return challenge.resourceMetadata || challenge.scope ? challenge : storedChallenge(account);
}

function probe({ config, origin }: Account, url: URL, method: string): Promise<IncomingMessage | undefined> {
  const request = {
    url,
    method,
    headers: { ...config.headers, ...POST_HEADERS },
    body: method === "POST" ? [PROBE] : undefined,
  };
  return withTimeLimit(url, (signal) =>
    followRedirects({ ...request, signal }, async (each) => (await sendHttp(each, origin.env)).destroy()),
  ).catch((error) => {
    // A server may send a GET to its web site, and its metadata can be found without a challenge.
    if (!(error instanceof RedirectError)) throw error;
    return undefined;
  });
}
