/** A source of bearer tokens for one server. */
export interface Credential {
  /** The token to send now, if there is one. */
  token(): Promise<string | undefined>;
  /**
   * The server has refused `rejected`. Returns the token for the one retry, or throws a CredentialError that says
   * what the user should do. Calls that fail together share one renewal.
   */
  renew(rejected: string | undefined, challenge: string | undefined): Promise<string>;
  /** What the user can do if the new token is refused as well. */
  readonly advice: string;
}
