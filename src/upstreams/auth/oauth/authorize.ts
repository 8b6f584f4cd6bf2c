import { randomUUID } from "node:crypto";
import { rmSync } from "node:fs";
import { exchangeAuthorization, registerClient, startAuthorization } from "@modelcontextprotocol/sdk/client/auth.js";
import { mask } from "../../../config/mask.ts";
import { type Account, tokenFile } from "../../../home/tokens.ts";
import { settlesWithin } from "../../../time/wait.ts";
import { IDENTITY } from "../../../wire/protocol.ts";
import { otherAuthorization } from "./account.ts";
import { CALLBACK_PATH, CallbackServer, type Page } from "./callback.ts";
import { discover } from "./discover.ts";
import { withLoginLock, withTokenLock } from "./lock.ts";
import { checkedUrl, describeFailure, oauthFetch, tokenRequest } from "./requests.ts";
import { type Grant, saveLogin } from "./token-file.ts";

/** Sends the user to `url`. `paste` takes the address that their browser ended at, and says if it is this login's. */
export type Invite = (url: URL, paste: (address: string) => boolean) => void;

const APPROVAL_MINUTES = 10;
const CLIENT_AUTH_METHODS = ["none", "client_secret_basic", "client_secret_post"];

/** Has the user approve a login, and stores its tokens. An earlier login stays until then. */
export async function authorize(account: Account, extraScope: string | undefined, invite: Invite): Promise<void> {
  const callback = new CallbackServer();
  try {
    const other = otherAuthorization(account.config);
    if (other) throw new Error(`it has ${other}, which is sent in place of a login; take that out of the config first`);
    await withLoginLock(account, () => runFlow(account, extraScope, invite, callback));
  } catch (error) {
    throw new Error(failureText(account, error), { cause: error });
  } finally {
    await callback.close();
  }
}

async function runFlow(
  account: Account,
  extraScope: string | undefined,
  invite: Invite,
  callback: CallbackServer,
): Promise<void> {
  const { callbackPort, clientId } = account.config.oauth ?? {};
  // The port comes first, since the registration names it. Forms for registering a client by hand often refuse an IP address.
  const redirectUri = `http://${clientId ? "localhost" : "127.0.0.1"}:${await callback.listen(callbackPort)}${CALLBACK_PATH}`;
  const found = await discover(account, extraScope);
  const grant: Grant = {
    ...found,
    id: randomUUID(),
    client: clientId ? { client_id: clientId } : await register(account, found, redirectUri),
  };
  const request = tokenRequest(account, grant);
  const state = randomUUID();
  const { authorizationUrl, codeVerifier } = await startAuthorization(grant.authorizationServer, {
    ...request,
    scope: grant.scope,
    redirectUrl: redirectUri,
    state,
  });
  const url = checkedUrl(account, authorizationUrl);

  let arrive: (query: URLSearchParams) => void;
  const arrival = new Promise<URLSearchParams>((resolve) => {
    arrive = resolve;
  });
  const finished = arrival.then(async (query) => {
    const authorizationCode = codeIn(query, grant);
    const tokens = await exchangeAuthorization(grant.authorizationServer, {
      ...request,
      authorizationCode,
      codeVerifier,
      redirectUri,
    });
    await withTokenLock(account, async () => {
      const before = tokenFile(account);
      await saveLogin(account, grant, tokens);
      if (before !== tokenFile(account)) rmSync(before, { force: true });
    });
  });
  const accept = (query: URLSearchParams): boolean => {
    const isOurs = query.get("state") === state;
    if (isOurs) arrive(query);
    return isOurs;
  };
  callback.onReturn = async (query): Promise<Page> => {
    if (!accept(query)) return { ok: false, text: "This is not the login that mcp-facade is waiting for." };
    return finished.then(
      () => ({ ok: true, text: `You are logged in to ${account.name}, and can close this tab.` }),
      (error) => ({ ok: false, text: failureText(account, error) }),
    );
  };
  invite(url, (address) => accept(new URLSearchParams(/\?([^#\s"'>]*)/.exec(address)?.[1])));
  if (!(await settlesWithin(arrival, APPROVAL_MINUTES * 60_000)))
    throw new Error(`it was not approved in ${APPROVAL_MINUTES} minutes`);
  await finished;
}

/** Each login registers anew. An old registration may name another port, or be forgotten, which only the browser would be told. */
async function register(account: Account, found: Omit<Grant, "client">, redirectUri: string): Promise<Grant["client"]> {
  const { authorizationServer, metadata, scope } = found;
  const supported = metadata?.token_endpoint_auth_methods_supported;
  const clientMetadata = {
    client_name: IDENTITY.name,
    application_type: "native",
    redirect_uris: [redirectUri],
    grant_types: ["authorization_code", "refresh_token"].filter(
      (type) => metadata?.grant_types_supported?.includes(type) ?? true,
    ),
    response_types: ["code"],
    token_endpoint_auth_method: CLIENT_AUTH_METHODS.find((method) => supported?.includes(method) ?? true),
  };
  try {
    return await registerClient(authorizationServer, { metadata, clientMetadata, scope, fetchFn: oauthFetch(account) });
  } catch (error) {
    const advice = metadata
      ? `Register one with the provider, for http://localhost:PORT${CALLBACK_PATH}, and set oauth.clientId and oauth.callbackPort`
      : 'It publishes no OAuth metadata, so it may want a key in "headers" instead';
    throw new Error(`no client could be registered (${describeFailure(error).slice(0, 150)}). ${advice}`, {
      cause: error,
    });
  }
}

function codeIn(query: URLSearchParams, { metadata }: Grant): string {
  const issuer = query.get("iss");
  if (issuer !== null && metadata && issuer !== metadata.issuer) {
    throw new Error(`the answer came from ${issuer}, and ${metadata.issuer} was asked`);
  }
  const code = query.get("code");
  if (code) return code;
  throw new Error(`it was refused: ${query.get("error") ?? "no code came"} ${query.get("error_description") ?? ""}`);
}

function failureText({ name, secrets }: Account, error: unknown): string {
  return `The login to "${name}" failed: ${mask(describeFailure(error), secrets)}`;
}
