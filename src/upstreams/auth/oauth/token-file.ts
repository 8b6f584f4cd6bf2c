import { readFileSync } from "node:fs";
import type { AuthorizationServerMetadata, OAuthTokens } from "@modelcontextprotocol/sdk/shared/auth.js";
import * as z from "zod/mini";
import { replaceFile } from "../../../disk/replace.ts";
import { type Account, tokenFile, tokenFiles } from "../../../home/tokens.ts";
import { messageOf } from "../../../text/message.ts";
import { isRecord } from "../../../text/record.ts";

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
