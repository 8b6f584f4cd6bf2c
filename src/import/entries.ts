import { DEFAULT_SETTINGS } from "../config/load.ts";
import type { Tuning } from "./known.ts";
import { extractSecrets } from "./secrets.ts";
import type { Entry } from "./translate.ts";

/** The rules that a profile can hold for one server, and so in which hosts that share an entry may differ. */
export const RULE_KEYS = ["deny", "confirm"] as const;

interface Moves {
  hosts: { moves: { as: string; entry: Entry }[] }[];
  existing: Map<string, Entry>;
  tunings: Map<string, Tuning>;
}

/** The config's entry for each server that moves, with settings that suit every host that shares it. */
export function plannedEntries({ hosts, existing, tunings }: Moves): Map<string, Entry> {
  const entries = new Map<string, Entry>();
  for (const { as, entry } of hosts.flatMap(({ moves }) => moves)) {
    const other = entries.get(as) ?? existing.get(as);
    entries.set(as, other ? shared(other, entry) : { ...entry, ...tunings.get(as)?.settings });
  }
  return entries;
}

/** What is written for a server that is new to the config. */
export function newEntry(
  name: string,
  entry: Entry,
  store: Map<string, string>,
  reserved: string[],
  known: string[] = [],
): Entry {
  return { ...entry, upstream: extractSecrets(name, entry.upstream, store, reserved, known) };
}

/** Servers are the same if they start alike, are given the same variables by name, and allow the same tools. */
export function identityOf({ upstream, allow, disabled = false, readOnly = false }: Entry): unknown {
  const start = Object.entries(upstream).filter(
    ([key, value]) => key !== "inheritEnv" && Object.keys(value).length > 0,
  );
  const named = "command" in upstream && Array.isArray(upstream.inheritEnv) ? upstream.inheritEnv : [];
  return [Object.fromEntries(start), new Set(named), allow && new Set(allow), disabled, readOnly];
}

/** Whether the second has every rule of the first. */
export function keepsRulesOf(first: Entry, second: Entry): boolean {
  return RULE_KEYS.every((key) => (first[key] ?? []).every((glob) => isAmong(glob, second[key])));
}

/**
 * Compares globs as hosts spell them. A host's rule says `a_b` for a tool called `a.b`, and the trial adds the real
 * name.
 */
function isAmong(glob: string, globs: string[] = []): boolean {
  const spelled = (text: string): string => text.replace(/[^\w*?-]/g, "_");
  return globs.some((other) => spelled(other) === spelled(glob));
}

function shared(first: Entry, second: Entry): Entry {
  const entry = { ...first };
  for (const key of ["startTimeoutMs", "callTimeoutMs"] as const) {
    const byDefault = DEFAULT_SETTINGS[key];
    if ((second[key] ?? byDefault) > (first[key] ?? byDefault)) entry[key] = second[key] ?? byDefault;
  }
  for (const key of RULE_KEYS) {
    const all = new Set([...(first[key] ?? []), ...(second[key] ?? [])]);
    const common = [...all].filter((glob) => isAmong(glob, first[key]) && isAmong(glob, second[key]));
    if (common.length > 0) entry[key] = common;
    else if (first[key]?.length) delete entry[key];
  }
  if ("command" in first.upstream && "command" in second.upstream) {
    const both = [first.upstream.inheritEnv, second.upstream.inheritEnv];
    const inheritEnv = ([true, "nonsecret"] as const).find((widest) => both.includes(widest));
    if (inheritEnv) entry.upstream = { ...first.upstream, inheritEnv };
  }
  return entry;
}
