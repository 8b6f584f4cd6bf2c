const MAX_NAME = 64;

/** The first of `stem`, `stem-2`, `stem-3`… that is free. */
export function numbered(stem: string, isTaken: (name: string) => boolean, separator = "-"): string {
  let name = stem;
  for (let count = 2; isTaken(name); count++) name = stem + separator + count;
  return name;
}

/** A name with no character that a host would expand or that `--only` would split at. */
export function plainName(text: string): string {
  return text
    .replace(/[^\p{L}\p{N}_.-]+/gu, "-")
    .slice(0, MAX_NAME)
    .replace(/^-+|-+$/g, "");
}

/** An unused name for a server. `taken` is in lower case. */
export function freeName(wanted: string, host: string, taken: Set<string>): string {
  const stem = plainName(wanted) || "server";
  // The config gives these two a meaning of their own.
  const isTaken = (name: string): boolean => taken.has(name.toLowerCase()) || /^(mcpServers|__proto__)$/.test(name);
  return isTaken(stem) ? numbered(`${stem}-${host}`, isTaken) : stem;
}
