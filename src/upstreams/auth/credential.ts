import type { CredentialError } from "../upstream.ts";

/** A source of bearer tokens for one server. */
export interface Credential {
  /** The token to send now, if there is one. One that has expired is replaced first, unless `asItIs`. */
  token(asItIs?: boolean): Promise<string | undefined>;
  /**
   * The server has refused `rejected`. Returns the token for the one retry, or throws a CredentialError that says
   * what the user should do. Calls that fail together share one renewal.
   */
  renew(rejected: string | undefined): Promise<string>;
  /** The error for a token that is refused although it is new. */
  refused(cause: string): CredentialError;
  /** The error for a token that lacks the scopes which `challenge` names, if the user can get them. */
  lacksScope?(challenge: string): Promise<CredentialError>;
  /** Is told the WWW-Authenticate header of each HTTP 401. */
  challenged?(challenge: string): void;
}
