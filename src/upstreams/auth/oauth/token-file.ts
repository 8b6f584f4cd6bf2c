import { readFileSync } from "node:fs";
import * as z from "zod/mini";
import { type Account, tokenFile } from "../../../home/tokens.ts";
import { messageOf } from "../../../text/message.ts";
import { isRecord } from "../../../text/record.ts";

/** The part of a provider's metadata that is used. */
export interface ProviderMetadata {
  issuer?: string | undefined;
  authorization_endpoint?: string | undefined;
  token_endpoint?: string | undefined;
  registration_endpoint?: string | undefined;
  scopes_supported?: string[] | undefined;
  grant_types_supported?: string[] | undefined;
  token_endpoint_auth_methods_supported?: string[] | undefined;
  authorization_response_iss_parameter_supported?: boolean | undefined;
}

export const FORMAT = 1;

const optionalText = z.optional(z.string());
const grantSchema = z.object({
  /** Random, and new with each login. */
  id: optionalText,
  authorizationServer: z.string(),
  metadata: z.optional(z.custom<ProviderMetadata>(isRecord)),
  provider: optionalText,
  resource: optionalText,
  client: z.object({ client_id: z.string(), client_secret: optionalText, token_endpoint_auth_method: optionalText }),
  scope: optionalText,
});
const loginSchema = z.extend(grantSchema, {
  accessToken: z.string(),
  refreshToken: optionalText,
  refreshAt: z.optional(z.number()),
  /** The process that has sent the refresh token, and has not saved the answer yet. */
  claim: z.optional(z.object({ pid: z.number(), started: optionalText, at: z.optional(z.number()) })),
});

/** Who gives tokens, to whom and for what. A refresh goes by this, and never by what the server says later. */
export type Grant = z.infer<typeof grantSchema>;
export type Login = z.infer<typeof loginSchema>;

/** The file is there, and cannot be used. */
export class TokenFileError extends Error {}

/** A login that could not be written yet, with the stored access token that it replaces. */
export interface Unsaved {
  replaces: string;
  login: Login;
}

/** By file, those that this process knows of. */
export const unsavedLogins: Map<string, Unsaved> = new Map();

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
  if (isRecord(stored) && stored.loggedOut) return undefined;
  const saved = loginSchema.safeParse(stored).data;
  if (!saved || !isRecord(stored)) throw new TokenFileError(`${file} is damaged`);
  if (stored.url !== account.config.url) return undefined;
  const unsaved = unsavedLogins.get(file);
  const login = unsaved?.replaces === saved.accessToken ? unsaved.login : saved;
  for (const secret of [login.accessToken, login.refreshToken, login.client.client_secret])
    if (secret) account.secrets.add(secret);
  return login;
}

export function isDue({ refreshToken, refreshAt }: Login): boolean {
  return refreshToken !== undefined && refreshAt !== undefined && Date.now() >= refreshAt;
}
