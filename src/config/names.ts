import type { Config } from "./types.ts";

/** The name of the built-in server, in any letter case. */
export const FACADE = "facade";

/** The name of every entry, also of those that are not served. */
export function namesIn({ servers, broken, disabled, withheld }: Config): string[] {
  return [...[...servers, ...broken, ...withheld].map(({ name }) => name), ...disabled];
}
