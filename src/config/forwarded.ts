// Some hosts give a variable only to the servers that name it. Behind the gateway all servers would share it, so the
// host's entry marks such a variable, and it is taken out of the environment before any child can inherit that.

/** Lists variables that arrive under their own names, for a host that cannot rename them. */
export const FORWARDED = "MCP_FACADE_FORWARDED";

/** What comes before a variable's name to mark it. Whether it also arrives unmarked is then still the host's choice. */
export const FORWARDED_PREFIX = `${FORWARDED}_`;

/** Removes the marked variables from `env`, and returns them. */
export function takeForwarded(env: Record<string, string | undefined>): Map<string, string> {
  const renamed = Object.keys(env).filter((key) => key.startsWith(FORWARDED_PREFIX));
  const taken = new Map<string, string>();
  for (const key of [...(env[FORWARDED]?.split(",") ?? []), ...renamed]) {
    const value = env[key];
    if (typeof value === "string") taken.set(key.replace(FORWARDED_PREFIX, ""), value);
    delete env[key];
  }
  delete env[FORWARDED];
  return taken;
}
