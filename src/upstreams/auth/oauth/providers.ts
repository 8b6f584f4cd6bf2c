// What Google and Microsoft Entra need beyond the standards.

import { joinScopes, OFFLINE, scopesIn } from "./scopes.ts";
import type { Grant } from "./token-file.ts";

const ENTRA_HOST = /^login\.(microsoftonline\.(com|us)|partner\.microsoftonline\.cn)$|\.(ciamlogin|b2clogin)\.com$/;
const OPENID_SCOPES = ["openid", "profile", "email", OFFLINE];

/** A server may put addresses of its own in front of a provider, so any of the three can tell. */
export function providerOf(
  { authorizationServer, metadata }: Pick<Grant, "authorizationServer" | "metadata">,
  resource: string | undefined,
): Grant["provider"] {
  const endpoint = metadata?.authorization_endpoint ?? "";
  const hosts = [authorizationServer, metadata?.issuer ?? "", endpoint].flatMap((address) =>
    URL.canParse(address) ? new URL(address).hostname : [],
  );
  if (hosts.includes("accounts.google.com")) return "google";
  const isEntra = hosts.some((host) => ENTRA_HOST.test(host)) || resource?.startsWith("api://");
  // Entra's first version takes `resource` as the standard has it.
  if (endpoint.endsWith("/oauth2/v2.0/authorize") || (isEntra && !endpoint.endsWith("/oauth2/authorize")))
    return "entra";
  return undefined;
}

/** Entra learns the resource from the scopes, and takes a bare one for Microsoft Graph's. */
export function entraScopes(offered: string | undefined, resource: string): string | undefined {
  const api = resource.replace(/\/$/, "");
  const isBare = (scope: string): boolean => !scope.includes("/") && !OPENID_SCOPES.includes(scope);
  if (!offered) return `${api}/.default`;
  if (/^https?:/.test(api)) return offered;
  return joinScopes(...scopesIn(offered).map((scope) => (isBare(scope) ? `${api}/${scope}` : scope)));
}

/** What the authorization request needs for a refresh token to be given. */
export function offlineParams({ provider, scope }: Grant): Record<string, string> {
  // Google gives one only when it has shown the consent page.
  if (provider === "google") return { access_type: "offline", prompt: "consent" };
  // OpenID Connect demands the prompt. At Entra it blocks all who may not consent for themselves.
  return provider !== "entra" && scopesIn(scope).includes(OFFLINE) ? { prompt: "consent" } : {};
}
