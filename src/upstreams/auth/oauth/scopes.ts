/** The scope by which OpenID providers are asked for a refresh token. */
export const OFFLINE = "offline_access";

export function scopesIn(list: string | undefined): string[] {
  return list?.match(/\S+/g) ?? [];
}

/** The union of space-separated lists; undefined if it is empty. */
export function joinScopes(...lists: (string | undefined)[]): string | undefined {
  return [...new Set(lists.flatMap(scopesIn))].join(" ") || undefined;
}
