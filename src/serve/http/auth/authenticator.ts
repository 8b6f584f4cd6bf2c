import type { IncomingMessage } from "node:http";
import type { Origin } from "../../../config/origin.ts";
import { messageOf } from "../../../text/message.ts";
import { RETRY_SOON, Refusal } from "../refusal.ts";
import type { ServedConfig } from "../served-config.ts";
import type { OidcSettings } from "../settings.ts";
import type { Grant } from "./grant.ts";
import type { OidcVerifier } from "./oidc.ts";
import { hashOf, TOKEN_PREFIX, TokenStore } from "./tokens.ts";

export const METADATA_PATH = "/.well-known/oauth-protected-resource";
/** Keeps the provider's users apart from the named ones. */
const OIDC_USER = "oidc:";
const MAX_KNOWN = 10_000;
/** After this a JWT is verified again, since its key may have been withdrawn. */
const KNOWN_MS = 60_000;

/** Turns a request's bearer token into a grant, or refuses it. */
export class Authenticator {
  private readonly store: TokenStore;
  private readonly known = new Map<string, { grant: Grant; until: number }>();
  private provider: { settings: OidcSettings; verifier: Promise<OidcVerifier> } | undefined;
  private lastOutage: string | undefined;

  constructor(
    private readonly config: ServedConfig,
    private readonly origin: Origin,
  ) {
    this.store = new TokenStore(origin.home);
  }

  configChanged(): void {
    this.known.clear();
    if (JSON.stringify(this.provider?.settings) !== JSON.stringify(this.config.settings.oidc))
      this.provider = undefined;
  }

  /** The grant of a token that was accepted a moment ago and still holds. It saves most requests a wait. */
  recall({ headers }: IncomingMessage): Grant | undefined {
    const known = this.known.get(headers.authorization ?? "");
    return known && Date.now() < known.until && !known.grant.isRevoked() ? known.grant : undefined;
  }

  async authenticate(request: IncomingMessage): Promise<Grant> {
    const { authorization = "" } = request.headers;
    const token = /^Bearer +(\S+)$/i.exec(authorization)?.[1];
    if (!token) throw this.unauthorized(request, "This server needs a bearer token.", false);
    const grant = token.startsWith(TOKEN_PREFIX) ? this.store.grantOf(token) : await this.verify(token, request);
    if (!grant || grant.isRevoked()) throw this.unauthorized(request, "The token is unknown, or has been revoked.");
    if (!this.config.hasProfile(grant.profile))
      throw new Refusal(403, `The token's profile ${JSON.stringify(grant.profile)} is not served.`);
    if (this.known.size >= MAX_KNOWN) this.known.clear();
    this.known.set(authorization, { grant, until: Math.min(grant.expiresAt, Date.now() + KNOWN_MS) });
    return grant;
  }

  /** RFC 9728. Without a provider there is nowhere to log in. */
  metadata(request: IncomingMessage): object | undefined {
    const { oidc } = this.config.settings;
    const resource = `${this.addressOf(request)}/mcp`;
    return (
      oidc && {
        resource,
        authorization_servers: [oidc.issuer],
        scopes_supported: oidc.scopes,
        bearer_methods_supported: ["header"],
      }
    );
  }

  private async verify(token: string, request: IncomingMessage): Promise<Grant | undefined> {
    const settings = this.config.settings.oidc;
    if (!settings) return undefined;
    this.provider ??= {
      settings,
      verifier: import("./oidc.ts").then(({ OidcVerifier }) => new OidcVerifier(settings)),
    };
    const { provider } = this;
    const claims = await (await provider.verifier).verify(token).catch((error) => {
      if (this.lastOutage !== messageOf(error)) this.origin.warn(messageOf(error));
      this.lastOutage = messageOf(error);
      throw new Refusal(503, "The identity provider cannot be reached to check the token.", RETRY_SOON);
    });
    if (typeof claims === "string") throw this.unauthorized(request, `The token is not valid: ${claims}.`);
    if (typeof claims.sub !== "string" || claims.sub === "") return undefined;
    const { profileClaim } = settings;
    const claimed = profileClaim === undefined ? [] : [claims[profileClaim]].flat();
    const profile = this.config.profiles.find((name) => claimed.includes(name));
    // Having no profile would free the user from every profile's rules.
    if (profileClaim !== undefined && profile === undefined)
      throw new Refusal(403, `The token's ${JSON.stringify(profileClaim)} claim names no profile that is served.`);
    const expiresAt = (claims.exp as number) * 1000;
    return {
      tokenId: hashOf(token),
      user: OIDC_USER + claims.sub,
      profile,
      expiresAt,
      isRevoked: () => this.provider !== provider,
    };
  }

  private unauthorized(request: IncomingMessage, message: string, hasToken = true): Refusal {
    const parameters = [hasToken ? 'error="invalid_token"' : 'realm="mcp-facade"'];
    if (this.config.settings.oidc)
      parameters.push(`resource_metadata="${this.addressOf(request)}${METADATA_PATH}/mcp"`);
    return new Refusal(401, message, { "www-authenticate": `Bearer ${parameters.join(", ")}` });
  }

  private addressOf({ headers }: IncomingMessage): string {
    return this.config.settings.publicUrl?.origin ?? `http://${headers.host}`;
  }
}
