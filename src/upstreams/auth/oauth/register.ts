import type { Account } from "../../../home/tokens.ts";
import { IDENTITY } from "../../../wire/protocol.ts";
import { CALLBACK_PATH } from "./callback.ts";
import { askProvider, describeFailure, ProviderError, textIn } from "./requests.ts";
import type { Grant } from "./token-file.ts";

const CLIENT_AUTH_METHODS = ["none", "client_secret_basic", "client_secret_post"];

export interface Registration {
  client: Grant["client"];
  redirectUri: string;
}

/**
 * The configured client, or else a new one. An old registration may name another port, or be forgotten, which only
 * the browser would be told.
 */
export async function clientFor(account: Account, found: Omit<Grant, "client">, port: number): Promise<Registration> {
  const { clientId } = account.config.oauth ?? {};
  const at = (host: string): string => `http://${host}:${port}${CALLBACK_PATH}`;
  // Forms for registering a client by hand often refuse an IP address.
  if (clientId) return { client: { client_id: clientId }, redirectUri: at("localhost") };
  // Some providers refuse an IP address, and some a scope that is the server's and not their own.
  const attempts = [...new Set([found.scope, undefined])].flatMap((scope) =>
    ["127.0.0.1", "localhost"].map((host) => ({ scope, redirectUri: at(host) })),
  );
  const causes = new Set<string>();
  for (const { scope, redirectUri } of attempts) {
    try {
      return { client: await register(account, { ...found, scope }, redirectUri), redirectUri };
    } catch (error) {
      causes.add(describeFailure(account, error, 150));
      if (!(error instanceof ProviderError && [200, 400, 403, 422].includes(error.status))) break;
    }
  }
  const advice = found.metadata
    ? `It may admit only clients that it knows. Register one with the provider, for http://localhost:PORT${CALLBACK_PATH}, and set oauth.clientId and oauth.callbackPort`
    : 'It publishes no OAuth metadata, so it may want a key in "headers" instead';
  throw new Error(`no client could be registered (${[...causes].slice(0, 2).join("; ")}). ${advice}`);
}

async function register(
  account: Account,
  { authorizationServer, metadata, scope }: Omit<Grant, "client">,
  redirectUri: string,
): Promise<Grant["client"]> {
  const endpoint = metadata ? metadata.registration_endpoint : new URL("/register", authorizationServer);
  if (!endpoint) throw new Error("its provider has no registration endpoint");
  const method = CLIENT_AUTH_METHODS.find(
    (each) => metadata?.token_endpoint_auth_methods_supported?.includes(each) ?? true,
  );
  const body = JSON.stringify({
    client_name: IDENTITY.name,
    application_type: "native",
    redirect_uris: [redirectUri],
    grant_types: ["authorization_code", "refresh_token"].filter(
      (type) => metadata?.grant_types_supported?.includes(type) ?? true,
    ),
    response_types: ["code"],
    token_endpoint_auth_method: method,
    scope,
  });
  const headers = { "content-type": "application/json" };
  const reply = await askProvider(account, endpoint, (fields) => fields.client_id, { headers, body });
  return {
    client_id: `${reply.client_id}`,
    client_secret: textIn(reply.client_secret),
    token_endpoint_auth_method: textIn(reply.token_endpoint_auth_method),
  };
}
