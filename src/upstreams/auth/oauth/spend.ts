import { type Account, tokenFile } from "../../../home/tokens.ts";
import { messageOf } from "../../../text/message.ts";
import { finishBeforeExit } from "../../../time/exit.ts";
import { sleep } from "../../../time/wait.ts";
import { BrokenConnectionError } from "../../http/client.ts";
import { NotRunError } from "../../upstream.ts";
import { isHeldElsewhere, ownClaim } from "./claim.ts";
import { withTokenLock } from "./lock.ts";
import { describeFailure, ProviderError, REQUEST_TIMEOUT_MS } from "./requests.ts";
import { removeLogin, saveLogin, saveRefreshed } from "./save.ts";
import { isDue, type Login, readLogin, unsavedLogins } from "./token-file.ts";
import { requestTokens } from "./token-request.ts";

/** The standard's codes, and Slack's. */
const TEMPORARY =
  /^(server_error|temporarily_unavailable|too_many_requests|slow_down|ratelimited|(internal|fatal)_error|service_unavailable|request_timeout)$/;
/** Longer than a caller waits. */
const LOCK_WAIT_MS = REQUEST_TIMEOUT_MS + 15_000;
const CLAIM_WAIT_MS = 10_000;
const POLL_MS = 100;
/** New tokens may be this much longer than the old ones. */
const ROOM_BYTES = 1024;

export type Outcome = { token: string } | { cause: string; needsLogin: boolean; isUnreachable?: boolean };

/**
 * Gets an access token to use in place of `spent`. A refresh token may be good for one use, and a second may end
 * the login. So a lock covers reading, refreshing and saving, and a claim in the token file covers for a lost lock.
 */
export async function refreshHere(account: Account, spent: string): Promise<Outcome> {
  try {
    return await withTokenLock(
      account,
      (lock) => {
        if (lock === "busy") throw new Error("another process has held the lock on its tokens for too long");
        return refresh(account, spent, lock === "held");
      },
      LOCK_WAIT_MS,
    );
  } catch (error) {
    return {
      cause: `its login could not be refreshed: ${describeFailure(account, error)}`,
      needsLogin: isFinal(error),
      isUnreachable: error instanceof NotRunError,
    };
  }
}

async function refresh(account: Account, spent: string, isLocked: boolean): Promise<Outcome> {
  for (let waited = 0; ; waited += POLL_MS) {
    const stored = readLogin(account);
    if (!stored) return { cause: "its login has ended", needsLogin: true };
    const { claim, ...login } = stored;
    if (login.accessToken !== spent && !isDue(login)) return { token: login.accessToken };
    if (!login.refreshToken) return { cause: "its login has expired", needsLogin: true };
    const hasWaited = waited >= CLAIM_WAIT_MS;
    if (claim && isHeldElsewhere(claim, hasWaited)) {
      if (hasWaited)
        throw new Error(
          `process ${claim.pid} is refreshing it, and is paused or cannot save; resume or end that process`,
        );
      await sleep(POLL_MS);
      continue;
    }
    writeClaim(account, login);
    // Of the processes that claim at once without a lock, the last to write goes on.
    if (!isLocked) await sleep(3 * POLL_MS);
    const claimed = readLogin(account);
    if (claimed?.claim?.pid === process.pid && claimed.accessToken === login.accessToken)
      return { token: await finishBeforeExit(spend(account, login)) };
  }
}

/** Also shows that the answer can be stored. If it cannot, the refresh token is not spent. */
function writeClaim(account: Account, login: Login): void {
  try {
    saveLogin(account, { ...login, claim: ownClaim() }, ROOM_BYTES);
  } catch (error) {
    const what = unsavedLogins.has(tokenFile(account))
      ? "its last tokens are not saved yet"
      : "new tokens could not be saved";
    throw new Error(`${what} (${messageOf(error)})`, { cause: error });
  }
}

async function spend(account: Account, login: Login): Promise<string> {
  const ask = (scope?: string): Promise<Login> => {
    const params = { grant_type: "refresh_token", refresh_token: login.refreshToken, scope };
    // Many providers take a replaced token for a few more seconds, which the next call would miss.
    return requestTokens(account, login, params).catch((error) =>
      error instanceof BrokenConnectionError ? requestTokens(account, login, params) : Promise.reject(error),
    );
  };
  try {
    // Without the scope, some providers give a token for another API. Others refuse the parameter.
    const fresh = await ask(login.scope).catch((error) => {
      const isAboutScope = isFinal(error) && (error.code === "invalid_request" || /scope/i.test(error.message));
      if (!login.scope || !isAboutScope) throw error;
      return ask();
    });
    saveRefreshed(account, login, fresh);
    return fresh.accessToken;
  } catch (error) {
    const stored = readLogin(account);
    if (stored && stored.accessToken !== login.accessToken) return stored.accessToken;
    // This takes the claim back.
    saveRefreshed(account, login, login);
    // Only this answer says that the tokens are dead.
    if (stored && isFinal(error) && error.code === "invalid_grant") removeLogin(account);
    throw error;
  }
}

/** Whether the provider would say the same again. */
function isFinal(error: unknown): error is ProviderError {
  if (!(error instanceof ProviderError) || error.status >= 500 || [408, 429].includes(error.status)) return false;
  return error.code ? !TEMPORARY.test(error.code) : [400, 401].includes(error.status);
}
