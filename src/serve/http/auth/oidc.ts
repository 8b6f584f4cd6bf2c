import { createRemoteJWKSet, errors, type JWTPayload, type JWTVerifyGetKey, jwtVerify } from "jose";
import { messageOf } from "../../../text/message.ts";
import { timeoutSignal } from "../../../time/deadline.ts";
import { isSecureUrl, type OidcSettings } from "../settings.ts";

const FETCH_MS = 10_000;
/** The least time between two requests to the provider, however many unknown keys are presented. */
const COOLDOWN_MS = 1000;
const CLOCK_SKEW_SECONDS = 5;

/** The provider could not be asked, which says nothing about the token. */
export class ProviderError extends Error {}

/** Checks one provider's JWTs, and follows its keys as they rotate. */
export class OidcVerifier {
  private keys: Promise<JWTVerifyGetKey> | undefined;

  constructor(private readonly settings: OidcSettings) {}

  /** The claims of a valid token, or else why it is not valid. */
  async verify(token: string): Promise<JWTPayload | string> {
    const { issuer, audience } = this.settings;
    const options = { issuer, audience, requiredClaims: ["exp", "sub"], clockTolerance: CLOCK_SKEW_SECONDS };
    try {
      return (await jwtVerify(token, this.keyFor, options)).payload;
    } catch (error) {
      if (error instanceof ProviderError) throw error;
      return messageOf(error);
    }
  }

  private readonly keyFor: JWTVerifyGetKey = async (header, token) => {
    try {
      this.keys ??= this.discover().catch((error) => {
        setTimeout(() => {
          this.keys = undefined;
        }, COOLDOWN_MS).unref();
        throw error;
      });
      return await (await this.keys)(header, token);
    } catch (error) {
      const tokenErrors = [errors.JWKSNoMatchingKey, errors.JWKSMultipleMatchingKeys, errors.JOSENotSupported];
      if (tokenErrors.some((kind) => error instanceof kind)) throw error;
      throw new ProviderError(`the keys of ${this.settings.issuer} could not be fetched: ${messageOf(error)}`);
    }
  };

  private async discover(): Promise<JWTVerifyGetKey> {
    const { issuer } = this.settings;
    const url = `${issuer.replace(/\/$/, "")}/.well-known/openid-configuration`;
    const response = await fetch(url, { signal: timeoutSignal(FETCH_MS), redirect: "error" });
    if (!response.ok) throw new Error(`${url} answered ${response.status}`);
    const { issuer: named, jwks_uri: keys } = (await response.json()) as Record<string, unknown>;
    if (named !== issuer) throw new Error(`it calls itself ${JSON.stringify(named)}`);
    if (typeof keys !== "string" || !isSecureUrl(keys)) throw new Error("it has no jwks_uri on https");
    return createRemoteJWKSet(new URL(keys), { cooldownDuration: COOLDOWN_MS, timeoutDuration: FETCH_MS });
  }
}
