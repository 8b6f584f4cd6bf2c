import type { Account } from "../../../home/tokens.ts";
import { isRecord } from "../../../text/record.ts";
import { askProvider, type Fields, listIn, ProviderError, textIn } from "./requests.ts";
import { joinScopes, OFFLINE, scopesIn } from "./scopes.ts";
import type { Grant, Login } from "./token-file.ts";

/** A token is replaced this long before it expires, or at half its life if that is later. */
const EXPIRY_MARGIN_MS = 30_000;
/** The answer to a refresh may hold the only refresh token that still works, so it is awaited long after any caller. */
const REFRESH_ANSWER_MS = 5 * 60_000;
const BASIC = "client_secret_basic";
const POST = "client_secret_post";

type Params = Record<string, string | undefined>;

/** One way for the client to say who it is. */
interface ClientAuth {
  method: string;
  headers?: Record<string, string>;
  params?: Params;
}

/** Trades a code or a refresh token for tokens, and returns the login that they make. */
export async function requestTokens(account: Account, grant: Grant, params: Params): Promise<Login> {
  const endpoint = grant.metadata?.token_endpoint ?? new URL("/token", grant.authorizationServer);
  const answerMs = params.refresh_token ? REFRESH_ANSWER_MS : undefined;
  let refusal: unknown;
  // A provider checks the client before it spends the grant, so another way can be tried safely.
  for (const auth of clientAuths(account, grant)) {
    const pairs = Object.entries({ ...params, resource: grant.resource, ...auth.params });
    const body = new URLSearchParams(
      pairs.filter((pair): pair is [string, string] => pair[1] !== undefined),
    ).toString();
    const headers = { "content-type": "application/x-www-form-urlencoded", ...auth.headers };
    try {
      const tokens = tokensIn(await askProvider(account, endpoint, tokensIn, { headers, body, answerMs })) as Fields;
      const client = { ...grant.client, token_endpoint_auth_method: auth.method };
      return loginFrom(account, { ...grant, client }, tokens, params.refresh_token);
    } catch (error) {
      if (!refusesClient(error)) throw error;
      refusal ??= error;
    }
  }
  throw refusal;
}

function refusesClient(error: unknown): boolean {
  if (!(error instanceof ProviderError) || error.code === "invalid_grant") return false;
  return error.code === "invalid_client" || /client.(id|secret|credentials)/i.test(error.message);
}

/** The likeliest first. A configured client's secret is never stored with the tokens. */
function clientAuths({ config, secrets }: Account, { client, metadata }: Grant): ClientAuth[] {
  const { client_id, token_endpoint_auth_method: known } = client;
  const secret = (client_id === config.oauth?.clientId && config.oauth.clientSecret) || client.client_secret;
  const none = { method: "none", params: { client_id } };
  if (!secret) return [none];
  // The standard has both parts encoded. Some providers decode them and some do not, and a stray % breaks the first.
  const pairs = [`${client_id}:${secret}`, `${encodeURIComponent(client_id)}:${encodeURIComponent(secret)}`];
  if (secret.includes("%") || client_id.includes(":")) pairs.reverse();
  const basics = [...new Set(pairs)].map((pair) => Buffer.from(pair).toString("base64"));
  for (const form of [secret, ...basics]) secrets.add(form);
  const auths: ClientAuth[] = [
    ...basics.map((basic) => ({ method: BASIC, headers: { authorization: `Basic ${basic}` } })),
    { method: POST, params: { client_id, client_secret: secret } },
    none,
  ];
  const supported = metadata?.token_endpoint_auth_methods_supported ?? [];
  const rank = ({ method }: ClientAuth): number => (supported.includes(method) ? 0 : 1) - (method === known ? 2 : 0);
  return auths.sort((a, b) => rank(a) - rank(b));
}

/** Slack puts a user's tokens one level down. */
function tokensIn(reply: Fields): Fields | undefined {
  return [reply, reply.authed_user].filter(isRecord).find((fields) => textIn(fields.access_token));
}

function loginFrom({ secrets }: Account, grant: Grant, tokens: Fields, earlier: string | undefined): Login {
  const accessToken = textIn(tokens.access_token) as string;
  const refreshToken = textIn(tokens.refresh_token) ?? earlier;
  for (const token of [accessToken, refreshToken]) if (token) secrets.add(token);
  const lifeMs = Number(tokens.expires_in) * 1000;
  const refreshAt = Math.round(Date.now() + Math.max(lifeMs - EXPIRY_MARGIN_MS, lifeMs / 2));
  return {
    ...grant,
    scope: grantedScope(grant, listIn(tokens.scope)?.join(" ")),
    accessToken,
    refreshToken,
    refreshAt: lifeMs > 0 && Number.isFinite(refreshAt) ? refreshAt : undefined,
  };
}

/** The scopes in a form that can be asked for again. */
function grantedScope({ scope: asked, provider }: Grant, granted: string | undefined): string | undefined {
  // Entra answers `.default` with a list that it would refuse.
  if (!granted || provider === "entra") return asked;
  // GitHub and Slack put commas between them. Many leave out the one that is not the access token's.
  const listed = asked?.includes(",") ? granted : granted.replaceAll(",", " ");
  return joinScopes(listed, scopesIn(asked).includes(OFFLINE) ? OFFLINE : undefined);
}
