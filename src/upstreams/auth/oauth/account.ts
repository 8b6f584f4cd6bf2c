import { ConfigError } from "../../../config/error.ts";
import type { Origin } from "../../../config/origin.ts";
import type { HttpConfig, ServerConfig } from "../../../config/types.ts";
import { expandUpstream } from "../../../config/variables.ts";

/** A server that the user can be logged in to. */
export interface Account {
  name: string;
  /** With its variables expanded. */
  config: HttpConfig;
  /** Tokens and client secrets are added as they become known, to be masked. */
  secrets: Set<string>;
  origin: Origin;
}

export function accountOf(server: ServerConfig, origin: Origin): Account {
  const { upstream, secrets } = expandUpstream(server, origin);
  if (!("url" in upstream)) throw new ConfigError(`"${server.name}" has no url, and only HTTP servers have a login`);
  return { name: server.name, config: upstream, secrets: new Set(secrets), origin };
}

/** What the config gives a server in place of OAuth, if anything. */
export function otherAuthorization({ credentialId, headers = {}, url }: HttpConfig): string | undefined {
  if (credentialId !== undefined) return "a credentialId";
  if (Object.keys(headers).some((name) => name.toLowerCase() === "authorization")) return "an Authorization header";
  const { username, password } = new URL(url);
  return username || password ? "a user name or password in its url" : undefined;
}
