import { isDeepStrictEqual } from "node:util";
import { plainValue, remarkAt } from "../config/jsonc.ts";
import { FACADE } from "../config/layout.ts";
import { DEFAULT_SETTINGS } from "../config/load.ts";
import type { Origin } from "../config/origin.ts";
import { readOwnConfig, TOOLBOX } from "./own-config.ts";
import { inlineSecrets } from "./secrets.ts";
import { type Choice, findProjects, findSources } from "./sources.ts";
import { type Candidate, type Context, type Survey, surveySource } from "./survey.ts";
import type { Entry } from "./translate.ts";

export interface Plan extends Context {
  hosts: HostPlan[];
  /** The entries that are in the config already, with their secrets filled in. */
  existing: Map<string, Entry>;
  /** Files that could not be read or written. */
  problems: string[];
}

export interface HostPlan extends Survey {
  moves: Move[];
}

export interface Move extends Candidate {
  /** Its name in the gateway's config. */
  as: string;
}

export interface PlanOptions extends Choice {
  configFile: string | undefined;
  dropsApprovals: boolean;
}

const MAX_NAME = 64;

/** Reads every file that matters, and writes none. */
export function makePlan(options: PlanOptions, origin: Origin): Plan {
  const { sources, problems } = findSources(options, origin);
  const config = readOwnConfig(options.configFile, origin);
  const context = { origin, config, projects: findProjects(sources, origin), dropsApprovals: options.dropsApprovals };
  const existing = new Map(
    config.usable.map((node): [string, Entry] => {
      const { upstream, ...settings } = plainValue(node) as Entry;
      return [node.key, { ...settings, upstream: inlineSecrets(upstream, config.secrets) }];
    }),
  );
  const surveys = sources.map((source) => surveySource(source, context));
  const reserved = !config.exists && surveys.some(({ gateway }) => gateway) ? [TOOLBOX.name] : [];
  const taken = new Set([FACADE, ...reserved, ...config.entries.map(({ key }) => key.toLowerCase())]);
  const known = new Map([...existing].map(([name, entry]) => [name, identityOf(entry)]));

  const hosts = surveys.map((survey): HostPlan => {
    // Two equal entries in one host are two processes, each with its own state, so they are not merged.
    const claimed = new Set<string>();
    const moves = survey.candidates.map((candidate): Move => {
      const identity = identityOf(candidate.entry);
      const name = candidate.node.key;
      const equals = [...known.keys()].filter(
        (other) => !claimed.has(other) && isDeepStrictEqual(known.get(other), identity),
      );
      const as = equals.find((other) => other === name) ?? equals[0] ?? freeName(name, survey.host.id, taken);
      known.set(as, identity);
      taken.add(as.toLowerCase());
      claimed.add(as);
      return { ...candidate, entry: structuredClone(candidate.entry), as };
    });
    return { ...survey, moves };
  });
  // With no reason given, this holds back only the servers of a host that would move nothing but disabled ones.
  holdBack(hosts, () => undefined);
  return { ...context, hosts, existing, problems };
}

/** Takes a server out of the moves, and leaves it in its host, if `reasonFor` gives a reason. */
export function holdBack(hosts: HostPlan[], reasonFor: (move: Move) => string | undefined): void {
  for (const host of hosts) {
    const hold = (reasonOf: (move: Move) => string | undefined): void => {
      host.moves = host.moves.filter((move) => {
        const reason = reasonOf(move);
        if (reason) host.stays.push({ name: move.node.key, reason: remarkAt(move.node, reason) });
        return !reason;
      });
    };
    hold(reasonFor);
    if (!host.gateway && host.moves.every(({ entry }) => entry.disabled)) {
      hold(() => "it is disabled, and the gateway would have nothing else to serve");
    }
  }
}

/** The config's entry for each server that moves, with settings that suit every host that shares it. */
export function plannedEntries({ hosts, existing }: Plan): Map<string, Entry> {
  const entries = new Map<string, Entry>();
  for (const { as, entry } of hosts.flatMap(({ moves }) => moves)) {
    const other = entries.get(as) ?? existing.get(as);
    entries.set(as, other ? widened(other, entry) : entry);
  }
  return entries;
}

/** Servers are the same if they start alike, are given the same variables by name, and have the same rules. */
function identityOf({ upstream, allow, deny = [], confirm = [], disabled = false, readOnly = false }: Entry): unknown {
  const start = Object.entries(upstream).filter(
    ([key, value]) => key !== "inheritEnv" && Object.keys(value).length > 0,
  );
  const named = "command" in upstream && Array.isArray(upstream.inheritEnv) ? upstream.inheritEnv : [];
  return [
    Object.fromEntries(start),
    new Set(named),
    allow && new Set(allow),
    new Set(deny),
    new Set(confirm),
    disabled,
    readOnly,
  ];
}

function widened(first: Entry, second: Entry): Entry {
  const entry = { ...first };
  for (const key of ["startTimeoutMs", "callTimeoutMs"] as const) {
    const byDefault = DEFAULT_SETTINGS[key];
    if ((second[key] ?? byDefault) > (first[key] ?? byDefault)) entry[key] = second[key] ?? byDefault;
  }
  // The trial may have added the real names of tools.
  for (const key of ["deny", "confirm"] as const) {
    const added = second[key]?.filter((glob) => !first[key]?.includes(glob)) ?? [];
    if (added.length > 0) entry[key] = [...(first[key] ?? []), ...added];
  }
  if ("command" in first.upstream && "command" in second.upstream) {
    const both = [first.upstream.inheritEnv, second.upstream.inheritEnv];
    const inheritEnv = ([true, "nonsecret"] as const).find((widest) => both.includes(widest));
    if (inheritEnv) entry.upstream = { ...first.upstream, inheritEnv };
  }
  return entry;
}

/** An unused name, with no character that a host would expand or that `--only` would split at. */
function freeName(wanted: string, host: string, taken: Set<string>): string {
  const stem =
    wanted
      .replace(/[^\p{L}\p{N}_.-]+/gu, "-")
      .slice(0, MAX_NAME)
      .replace(/^-+|-+$/g, "") || "server";
  // The config gives these two a meaning of their own.
  let name = /^(mcpServers|__proto__)$/.test(stem) ? `${stem}-${host}` : stem;
  for (let count = 1; taken.has(name.toLowerCase()); count++) name = `${stem}-${host}${count > 1 ? `-${count}` : ""}`;
  return name;
}
