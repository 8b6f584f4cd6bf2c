import { fileStamp } from "../../../disk/stamp.ts";
import { type Account, tokenFiles } from "../../../home/tokens.ts";
import type { CredentialError } from "../../upstream.ts";
import type { Credential } from "../credential.ts";
import { loginRequired } from "./advice.ts";
import { readChallenge, storeChallenge } from "./challenge.ts";
import { joinScopes } from "./scopes.ts";
import { isDue, type Login, readLogin, TokenFileError } from "./token-file.ts";

/** The tokens that `login` has stored. It never opens a browser, and loads the OAuth code only for a refresh. */
export class OAuthCredential implements Credential {
  private readonly files: string[];
  /** Of the files as they were last read. */
  private stamp: string | undefined;
  private login: Login | undefined;
  private problem: string | undefined;
  /** The token that could not be refreshed ahead of time. It is used until the server refuses it. */
  private overdue: string | undefined;

  constructor(private readonly account: Account) {
    this.files = tokenFiles(account);
  }

  async token(asItIs = false): Promise<string | undefined> {
    const login = this.current();
    if (!login || asItIs || !isDue(login) || login.accessToken === this.overdue) return login?.accessToken;
    return this.refresh(login.accessToken).catch(() => {
      // If the token is really dead, `renew` tries again and reports the cause.
      this.overdue = login.accessToken;
      return login.accessToken;
    });
  }

  async renew(rejected: string | undefined): Promise<string> {
    this.stamp = undefined;
    const login = this.current();
    if (login)
      return login.accessToken !== rejected && !isDue(login) ? login.accessToken : this.refresh(login.accessToken);
    if (this.problem) throw this.refused(`it needs a login (HTTP 401), and ${this.problem}`);
    throw this.refused(rejected ? "its login has ended" : 'it needs a login, or a key in its "headers" (HTTP 401)');
  }

  refused(cause: string): CredentialError {
    return loginRequired(this.account, cause);
  }

  async lacksScope(challenge: string): Promise<CredentialError> {
    const scope = joinScopes(this.login?.scope, readChallenge(challenge).scope);
    return loginRequired(this.account, "its login does not allow this (HTTP 403, insufficient_scope)", scope);
  }

  challenged(challenge: string): void {
    storeChallenge(this.account, challenge);
  }

  /** One `stat` shows a login, logout or refresh by any process, since each replaces or removes the file. */
  private current(): Login | undefined {
    const stamp = this.files.map(fileStamp).join();
    if (stamp === this.stamp) return this.login;
    this.stamp = stamp;
    this.login = this.problem = undefined;
    try {
      this.login = readLogin(this.account);
    } catch (error) {
      if (!(error instanceof TokenFileError)) throw error;
      // The server may not need a token at all.
      this.problem = error.message;
    }
    return this.login;
  }

  private async refresh(spent: string): Promise<string> {
    const { refreshLogin } = await import("./refresh.ts");
    try {
      return await refreshLogin(this.account, spent);
    } finally {
      // The new tokens may be in memory only. Reading them also has them masked.
      this.stamp = undefined;
      this.current();
    }
  }
}
