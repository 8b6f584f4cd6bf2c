import { generateKeyPairSync, randomUUID, verify } from "node:crypto";
import Provider from "oidc-provider";
import { listen } from "./mock-http.ts";

/**
 * A real OpenID provider on loopback, which ends with the test. It registers clients, gives JWT access tokens (RS256)
 * for any resource, and rotates refresh tokens: a second use of one revokes its grant. Its user approves at once, as
 * the account in `login_hint`, else as "user". `scope` is what its resources offer. An answer that is ready
 * waits for `beforeAnswer`.
 */
export async function identityProvider({
  scope = "read write",
  accessTokenSeconds = 3600,
  clients = [],
  beforeAnswer = (_context): unknown => undefined,
} = {}) {
  const { privateKey, publicKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const { origin: issuer } = await listen((request, response) =>
    request.url.startsWith("/interaction/") ? approve(request, response) : serve(request, response),
  );
  const provider = new Provider(issuer, {
    clients,
    jwks: { keys: [privateKey.export({ format: "jwk" })] },
    cookies: { keys: [randomUUID()] },
    findAccount: (_, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
    rotateRefreshToken: true,
    ttl: { AccessToken: accessTokenSeconds, Grant: 3600, Interaction: 600, RefreshToken: 3600, Session: 3600 },
    features: {
      devInteractions: { enabled: false },
      registration: { enabled: true },
      resourceIndicators: {
        enabled: true,
        getResourceServerInfo: (_, audience) => ({ audience, scope, accessTokenFormat: "jwt" }),
      },
    },
  });
  provider.use(async (context, next) => {
    await next();
    await beforeAnswer(context);
  });
  const serve = provider.callback();
  async function approve(request, response) {
    const { params } = await provider.interactionDetails(request, response);
    const accountId = `${params.login_hint ?? "user"}`;
    const grant = new provider.Grant({ accountId, clientId: `${params.client_id}` });
    grant.addOIDCScope(`${params.scope}`);
    grant.addResourceScope(`${params.resource}`, `${params.scope}`);
    const consent = { grantId: await grant.save() };
    await provider.interactionFinished(request, response, { login: { accountId }, consent });
  }
  /** For each request to the token endpoint, its grant type, or the error that it got. */
  const grants = [];
  provider.on("grant.success", ({ oidc }) => grants.push(oidc.params.grant_type));
  provider.on("grant.error", (_, { error }) => grants.push(error));

  return {
    issuer,
    jwksUri: `${issuer}/jwks`,
    provider,
    grants,

    /** The claims of a token that this provider signed, else undefined. */
    claimsOf(token = "") {
      const [header, payload, signature = ""] = token.split(".");
      const isSigned = verify(
        "sha256",
        Buffer.from(`${header}.${payload}`),
        publicKey,
        Buffer.from(signature, "base64url"),
      );
      return isSigned ? JSON.parse(Buffer.from(payload, "base64url").toString()) : undefined;
    },

    /** An access token as a login would end with, for tests of a server that need no client. */
    async accessToken(resource, { user = "user", scope: granted = scope, seconds = accessTokenSeconds } = {}) {
      const body = JSON.stringify({ redirect_uris: ["http://127.0.0.1/callback"] });
      const reply = await fetch(`${issuer}/reg`, {
        method: "POST",
        headers: { "content-type": "application/json" },
        body,
      });
      const client = await provider.Client.find((await reply.json()).client_id);
      const resourceServer = new provider.ResourceServer(resource, {
        audience: resource,
        scope,
        accessTokenFormat: "jwt",
      });
      const fields = { accountId: user, client, scope: granted, resourceServer, expiresIn: seconds };
      return new provider.AccessToken({ ...fields, grantId: randomUUID(), gty: "authorization_code" }).save();
    },
  };
}
