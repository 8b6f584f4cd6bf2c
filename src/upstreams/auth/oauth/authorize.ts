import { createHash, randomBytes, randomUUID } from "node:crypto";
import { noteTokenUse } from "../../../home/token-users.ts";
import type { Account, EntryAccount } from "../../../home/tokens.ts";
import { messageOf } from "../../../text/message.ts";
import { finishBeforeExit } from "../../../time/exit.ts";
import { settlesWithin, sleep } from "../../../time/wait.ts";
import { otherAuthorization } from "./account.ts";
import { CallbackServer, type Page } from "./callback.ts";
import { discover } from "./discover.ts";
import { withLoginLock, withTokenLock } from "./lock.ts";
import { offlineParams } from "./providers.ts";
import { clientFor } from "./register.ts";
import { checkedUrl, describeFailure } from "./requests.ts";
import { checkRoom, saveLogin } from "./save.ts";
import type { Grant, Login } from "./token-file.ts";
import { requestTokens } from "./token-request.ts";

/** Sends the user to `url`. `paste` takes the address that their browser ended at, and says if it is this login's. */
export type Invite = (url: URL, paste: (address: string) => boolean) => void;

const APPROVAL_MINUTES = 10;

/** Has the user approve a login, and stores its tokens. An earlier login stays until then. */
export async function authorize(account: EntryAccount, extraScope: string | undefined, invite: Invite): Promise<void> {
  const callback = new CallbackServer();
  try {
    const other = otherAuthorization(account.config);
    if (other) throw new Error(`it has ${other}, which is sent in place of a login; take that out of the config first`);
    await withLoginLock(account, () => runFlow(account, extraScope, invite, callback));
    noteTokenUse(account);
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
  checkRoom(account);
  // The port comes first, since the registration names it.
  const port = await callback.listen(account.config.oauth?.callbackPort);
  const found = await discover(account, extraScope);
  const { client, redirectUri } = await clientFor(account, found, port);
  const grant: Grant = { ...found, id: randomUUID(), client };
  const state = randomUUID();
  const verifier = randomBytes(32).toString("base64url");
  const url = authorizationUrl(account, grant, {
    redirect_uri: redirectUri,
    state,
    code_challenge: createHash("sha256").update(verifier).digest("base64url"),
    code_challenge_method: "S256",
  });

  let arrive: (query: URLSearchParams) => void;
  const arrival = new Promise<URLSearchParams>((resolve) => {
    arrive = resolve;
  });
  const finished = arrival.then(async (query) => {
    const code = codeIn(query, grant);
    const params = { grant_type: "authorization_code", code, code_verifier: verifier, redirect_uri: redirectUri };
    const { retrying } = await finishBeforeExit(
      requestTokens(account, grant, params).then((login) =>
        // The first try is made under the lock, and delays an exit. Any others do neither.
        withTokenLock(account, async () => ({ retrying: store(account, login) })),
      ),
    );
    await retrying;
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

function authorizationUrl(account: Account, grant: Grant, flow: Record<string, string>): URL {
  const { authorizationServer, metadata, client, scope, resource } = grant;
  const url = checkedUrl(account, metadata?.authorization_endpoint ?? new URL("/authorize", authorizationServer));
  const own = { response_type: "code", client_id: client.client_id, ...flow, scope, resource };
  for (const [name, value] of Object.entries({ ...offlineParams(grant), ...account.config.oauth?.params, ...own }))
    if (value) url.searchParams.set(name, value);
  return url;
}

/** The user has approved, so a disk that has filled up meanwhile is waited for. */
async function store(account: Account, login: Login): Promise<void> {
  for (let second = 0; ; second++) {
    try {
      return saveLogin(account, login);
    } catch (error) {
      if (second === APPROVAL_MINUTES * 60) throw error;
      if (second === 0)
        account.origin.warn(`the tokens cannot be saved (${messageOf(error)}); trying for ${APPROVAL_MINUTES} minutes`);
      await sleep(1000);
    }
  }
}

/** The issuer shows that the answer is not another provider's, which could be given this one's code (RFC 9207). */
function codeIn(query: URLSearchParams, { metadata }: Grant): string {
  const issuer = query.get("iss");
  if (issuer !== null && metadata?.issuer && issuer !== metadata.issuer) {
    throw new Error(`the answer came from ${issuer}, and ${metadata.issuer} was asked`);
  }
  const code = query.get("code");
  if (!code)
    throw new Error(`it was refused: ${query.get("error") ?? "no code came"} ${query.get("error_description") ?? ""}`);
  if (issuer === null && metadata?.authorization_response_iss_parameter_supported) {
    throw new Error(`the answer does not say who it came from (iss), though ${metadata.issuer} promises that`);
  }
  return code;
}

function failureText(account: Account, error: unknown): string {
  const cause = describeFailure(account, error);
  const advice = /invalid_target|AADSTS9010010|AADSTS901002/.test(cause)
    ? "\nSet oauth.resource to the value that the provider expects, or to false to send none."
    : "";
  return `The login to "${account.name}" failed: ${cause}${advice}`;
}
