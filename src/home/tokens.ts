import { existsSync, readFileSync } from "node:fs";
import type { AuthorizationServerMetadata, OAuthTokens } from "@modelcontextprotocol/sdk/shared/auth.js";
import * as z from "zod/mini";
import type { Origin } from "../config/origin.ts";
import type { HttpConfig } from "../config/types.ts";
import { replaceFile } from "../disk/replace.ts";
import { digestOf } from "../text/digest.ts";
import { fingerprint } from "../text/fingerprint.ts";
import { messageOf } from "../text/message.ts";
import { isRecord } from "../text/record.ts";
import { serverFile } from "./files.ts";

/** A server that the user can be logged in to. */
export interface Account extends Identity {
  /** The config that its entry is in. */
  file: string | undefined;
  /** Tokens and client secrets are added as they become known, to be masked. */
  secrets: Set<string>;
}

/** All that decides which login is the server's. `config` has its variables expanded. */
interface Identity {
  name: string;
  config: HttpConfig;
  origin: Origin;
}

const FORMAT = 1;
/** A token is replaced this long before it expires, or at half its life if that is later. */
const EXPIRY_MARGIN_MS = 30_000;

const optionalText = z.optional(z.string());
const grantSchema = z.object({
  /** Random, and new with each login. */
  id: optionalText,
  authorizationServer: z.string(),
  metadata: z.optional(z.custom<AuthorizationServerMetadata>(isRecord)),
  resource: optionalText,
  client: z.object({ client_id: z.string(), client_secret: optionalText, token_endpoint_auth_method: optionalText }),
  scope: optionalText,
});
const loginSchema = z.extend(grantSchema, {
  accessToken: z.string(),
  refreshToken: optionalText,
  refreshAt: z.optional(z.number()),
});

/** Who gives tokens, to whom and for what. A refresh goes by this, and never by what the server says later. */
export type Grant = z.infer<typeof grantSchema>;
export type Login = z.infer<typeof loginSchema>;

/** The file is there, and cannot be used. */
export class TokenFileError extends Error {}

/**
 * The entry's own file, named for all that says whose login it is. If the entry has a client or scope of its own, then
 * the file that is named for the URL alone follows, since that holds any login which has no `id`.
 */
export function tokenFiles({ name, config, origin }: Identity): [own: string, ...others: string[]] {
  const { clientId, scope } = config.oauth ?? {};
  const fileOf = (key: string): string => serverFile(origin, "tokens", name.toLowerCase(), `${key}.json`);
  const byUrl = fileOf(fingerprint(config.url));
  return clientId || scope ? [fileOf(digestOf([config.url, clientId, scope])), byUrl] : [byUrl];
}

/** The file that holds the entry's login, or would hold it. */
export function tokenFile(account: Identity): string {
  const [own, byUrl] = tokenFiles(account);
  const login = byUrl && !existsSync(own) && peek(byUrl);
  const { clientId } = account.config.oauth ?? {};
  return byUrl && login && !login.id && (!clientId || login.client?.client_id === clientId) ? byUrl : own;
}

/** Changes with each login and logout, but not with a refresh. */
export function loginId(account: Identity): string | undefined {
  const login = peek(tokenFile(account));
  return login && (login.id ?? "");
}

function peek(file: string): Partial<Login> | undefined {
  try {
    return existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : undefined;
  } catch {
    // `readLogin` names the cause, if the server turns out to need a login.
    return undefined;
  }
}

export function readLogin(account: Account): Login | undefined {
  const file = tokenFile(account);
  let stored: unknown;
  try {
    stored = JSON.parse(readFileSync(file, "utf8"));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return undefined;
    // A syntax error would quote the tokens.
    throw new TokenFileError(
      `${file} ${error instanceof SyntaxError ? "is damaged" : `cannot be read (${messageOf(error)})`}`,
    );
  }
  if (isRecord(stored) && typeof stored.format === "number" && stored.format !== FORMAT) {
    throw new TokenFileError(`${file} has format ${stored.format}, and this version of mcp-facade reads ${FORMAT}`);
  }
  const login = loginSchema.safeParse(stored).data;
  if (!login || !isRecord(stored)) throw new TokenFileError(`${file} is damaged`);
  if (stored.url !== account.config.url) return undefined;
  noteSecrets(account, login);
  return login;
}

/** Stores what a token endpoint has answered. The caller holds the file's lock. */
export async function saveLogin(account: Account, grant: Grant, tokens: OAuthTokens): Promise<Login> {
  const lifeMs = (tokens.expires_in ?? 0) * 1000;
  const login = loginSchema.parse({
    ...grant,
    scope: tokens.scope ?? grant.scope,
    accessToken: tokens.access_token,
    refreshToken: tokens.refresh_token,
    refreshAt: lifeMs > 0 ? Math.round(Date.now() + Math.max(lifeMs - EXPIRY_MARGIN_MS, lifeMs / 2)) : undefined,
  });
  noteSecrets(account, login);
  const text = JSON.stringify({ format: FORMAT, url: account.config.url, ...login }, null, 2);
  replaceFile(grant.id ? tokenFiles(account)[0] : tokenFile(account), `${text}\n`, { mode: 0o600 });
  return login;
}

export function isDue({ refreshToken, refreshAt }: Login): boolean {
  return refreshToken !== undefined && refreshAt !== undefined && Date.now() >= refreshAt;
}

function noteSecrets({ secrets }: Account, { accessToken, refreshToken, client }: Login): void {
  for (const secret of [accessToken, refreshToken, client.client_secret]) if (secret) secrets.add(secret);
}
