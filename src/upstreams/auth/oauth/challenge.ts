import { extractWWWAuthenticateParams } from "@modelcontextprotocol/sdk/client/auth.js";

export type Challenge = ReturnType<typeof extractWWWAuthenticateParams>;

/** Reads a WWW-Authenticate header. */
export function readChallenge(header: string): Challenge {
  // The SDK wants the Bearer scheme first, and a server may offer others before it.
  const bearer = /\bbearer .*/i.exec(header)?.[0] ?? "";
  return extractWWWAuthenticateParams(new Response(null, { headers: { "www-authenticate": bearer } }));
}

/** The union of space-separated lists; undefined if it is empty. */
export function joinScopes(...lists: (string | undefined)[]): string | undefined {
  return [...new Set(lists.flatMap((list) => list?.match(/\S+/g) ?? []))].join(" ") || undefined;
}
