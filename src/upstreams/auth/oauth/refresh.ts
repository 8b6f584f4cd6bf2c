import { rmSync } from "node:fs";
import { refreshAuthorization } from "@modelcontextprotocol/sdk/client/auth.js";
import { OAuthError } from "@modelcontextprotocol/sdk/server/auth/errors.js";
import { type Account, tokenFile } from "../../../home/tokens.ts";
import { CredentialError } from "../../upstream.ts";
import { loginRequired } from "./advice.ts";
import { withTokenLock } from "./lock.ts";
import { describeFailure, tokenRequest } from "./requests.ts";
import { isDue, readLogin, saveLogin } from "./token-file.ts";

const TEMPORARY_ERRORS = ["server_error", "temporarily_unavailable", "too_many_requests"];

/**
 * Returns an access token to use in place of `spent`. A refresh token may be good for one use, and a second may
 * end the login, so the lock covers all of reading, refreshing and saving.
 */
export async function refreshLogin(account: Account, spent: string): Promise<string> {
  try {
    return await withTokenLock(account, () => refresh(account, spent));
  } catch (error) {
    if (error instanceof CredentialError) throw error;
    const cause = `its login could not be refreshed: ${describeFailure(error)}`;
    if (error instanceof OAuthError && !TEMPORARY_ERRORS.includes(error.errorCode)) throw loginRequired(account, cause);
    throw new CredentialError(`${cause}. The login is kept, and the next call tries again.`, { cause: error });
  }
}

async function refresh(account: Account, spent: string): Promise<string> {
  const login = readLogin(account);
  if (!login) throw loginRequired(account, "its login has ended");
  if (login.accessToken !== spent && !isDue(login)) return login.accessToken;
  const { authorizationServer, refreshToken } = login;
  if (!refreshToken) throw loginRequired(account, "its login has expired");
  try {
    const tokens = await refreshAuthorization(authorizationServer, { ...tokenRequest(account, login), refreshToken });
    return (await saveLogin(account, login, tokens)).accessToken;
  } catch (error) {
    // Only this answer says that the tokens are dead.
    const isDead = error instanceof OAuthError && error.errorCode === "invalid_grant";
    if (isDead && readLogin(account)?.refreshToken === refreshToken) rmSync(tokenFile(account));
    throw error;
  }
}
