import { ConfigError } from "../../../config/error.ts";
import type { Origin } from "../../../config/origin.ts";
import type { HttpConfig, ServerConfig } from "../../../config/types.ts";
import { type Expanded, expandUpstream } from "../../../config/variables.ts";
import type { EntryAccount } from "../../../home/tokens.ts";

export function accountOf(
  server: ServerConfig,
  origin: Origin,
  expanded: Expanded = expandUpstream(server, origin),
): EntryAccount {
  const { upstream, secrets } = expanded;
  if (!("url" in upstream && "url" in server.upstream))
    throw new ConfigError(`"${server.name}" has no url, and only HTTP servers have a login`);
  return {
    name: server.name,
    file: server.file,
    config: upstream,
    written: server.upstream,
    secrets: new Set(secrets),
    origin,
  };
}

/** What the config gives a server in place of OAuth, if anything. */
export function otherAuthorization({ credentialId, headers = {}, url }: HttpConfig): string | undefined {
  if (credentialId !== undefined) return "a credentialId";
  if (Object.keys(headers).some((name) => name.toLowerCase() === "authorization")) return "an Authorization header";
  const { username, password } = new URL(url);
  return username || password ? "a user name or password in its url" : undefined;
}
