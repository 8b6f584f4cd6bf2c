/** What a bearer token stands for. */
export interface Grant {
  /** A hash of the token. */
  tokenId: string;
  user: string;
  profile: string | undefined;
  /** In milliseconds since 1970. Calls that are open by then still finish. */
  expiresAt: number;
  isRevoked(): boolean;
}
