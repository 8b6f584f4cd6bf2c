import { basename, dirname } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { plainValue, remarkAt } from "../config/jsonc.ts";
import { FACADE } from "../config/names.ts";
import type { Origin } from "../config/origin.ts";
import type { ToolDefinition } from "../wire/protocol.ts";
import { identityOf, keepsRulesOf } from "./entries.ts";
import { valueAt } from "./files/document.ts";
import { onlyOf, profileOf } from "./gateway-options.ts";
import { entryFingerprint, type Journal, readJournal } from "./journal.ts";
import type { Tuning } from "./known.ts";
import { freeName, numbered, plainName } from "./names.ts";
import { readOwnConfig, TOOLBOX } from "./own-config.ts";
import { inlineSecrets } from "./secrets.ts";
import { type Choice, findProjects, findSources, isUserLevel, projectOf } from "./sources.ts";
import { type Candidate, type Context, type Survey, surveySource } from "./survey.ts";
import type { Entry } from "./translate.ts";

export interface Plan extends Context {
  hosts: HostPlan[];
  journal: Journal;
  /** The entries that are in the config already, with their secrets filled in. */
  existing: Map<string, Entry>;
  /** What is added to the entries that are new, by name. */
  tunings: Map<string, Tuning>;
  /** Files that could not be read or written. */
  problems: string[];
}

export interface HostPlan extends Survey {
  moves: Move[];
  /** The profile that its gateway has, or would get. */
  profile: string;
  /** Its gateway has an `--only` that the user wrote, which stays. */
  keepsOnly: boolean;
}

export interface Move extends Candidate {
  /** Its name in the gateway's config. */
  as: string;
  /** What it listed in its trial. */
  tools?: ToolDefinition[];
}

export interface PlanOptions extends Choice, Pick<Context, "dropsApprovals" | "readState" | "assumedOn"> {
  configFile: string | undefined;
}

/** Reads every file that matters, and writes none. */
export function makePlan(options: PlanOptions, origin: Origin): Plan {
  const journal = readJournal(origin);
  const { sources, problems } = findSources(options, origin, journal.rewrites);
  const config = readOwnConfig(options.configFile, origin);
  const { dropsApprovals, readState, assumedOn } = options;
  const context = { origin, config, projects: findProjects(sources, origin), dropsApprovals, readState, assumedOn };
  const existing = new Map(
    config.usable.map((node): [string, Entry] => {
      const { upstream, ...settings } = plainValue(node) as Entry;
      return [node.key, { ...settings, upstream: inlineSecrets(upstream, config.secrets) }];
    }),
  );
  const surveys = sources.map((source) => surveySource(source, context));
  const profiles = new Set(surveys.flatMap(({ gateway }) => (gateway && profileOf(gateway.entry)) ?? []));
  const hosts = surveys.map((survey): HostPlan => {
    const { gateway, document } = survey;
    const profile =
      (gateway && profileOf(gateway.entry)) ?? numbered(profileStem(survey, origin), (name) => profiles.has(name));
    if (gateway || survey.candidates.length > 0 || survey.loads.length > 0) profiles.add(profile);
    const isImported = journal.rewrites.some(
      (rewrite) => rewrite.file === document.file && rewrite.profile === undefined,
    );
    const keepsOnly =
      gateway !== undefined &&
      onlyOf(gateway.entry) !== undefined &&
      (!isImported || profileOf(gateway.entry) !== undefined);
    return { ...survey, moves: [], profile, keepsOnly };
  });
  const plan = { ...context, hosts, journal, existing, tunings: new Map(), problems };
  nameMoves(plan);
  // With no reason given, this only keeps the servers of a host that would move nothing but disabled ones.
  keepInHost(hosts, () => undefined);
  return plan;
}

/** A file of a project has a profile of its own, or its servers would reach every project. */
function profileStem(survey: Survey, origin: Origin): string {
  const { host, document } = survey;
  if (isUserLevel(survey, origin)) return host.id;
  return plainName(`${host.id}-${basename(projectOf(host, document.file, origin) ?? dirname(document.file))}`);
}

/** Gives each server the name of an equal one, or else a free name. */
function nameMoves(plan: Plan): void {
  const { hosts, config, existing } = plan;
  const reserved = !config.exists && hosts.some(({ gateway }) => gateway) ? [TOOLBOX.name] : [];
  const taken = new Set([FACADE, ...reserved, ...config.entries.map(({ key }) => key.toLowerCase())]);
  const known = new Map([...existing].map(([name, entry]) => [name, identityOf(entry)]));
  for (const host of hosts) {
    // Two equal entries in one host are two processes, each with its own state, so they are not merged.
    const claimed = new Set<string>();
    host.moves = host.candidates.map((candidate): Move => {
      const { entry, node } = candidate;
      const identity = identityOf(entry);
      const equals = [...known.keys()].filter(
        (other) => !claimed.has(other) && isDeepStrictEqual(known.get(other), identity) && canJoin(entry, other, plan),
      );
      const as = equals.find((other) => other === node.key) ?? equals[0] ?? freeName(node.key, host.host.id, taken);
      known.set(as, identity);
      taken.add(as.toLowerCase());
      claimed.add(as);
      return { ...candidate, entry: structuredClone(entry), as };
    });
  }
}

/**
 * Whether a server can share an existing entry. If it lacks some of that entry's rules, they must move to the profiles,
 * which is safe only if an import wrote them and every gateway has a profile.
 */
function canJoin(entry: Entry, name: string, { existing, config, journal, hosts }: Plan): boolean {
  const other = existing.get(name);
  if (!other || keepsRulesOf(other, entry)) return true;
  const written = entryFingerprint(valueAt(config.document, [name]));
  return (
    other.profiles !== undefined &&
    journal.additions.some((each) => each.config === config.file && each.name === name && each.written === written) &&
    hosts.every(({ gateway }) => !gateway || profileOf(gateway.entry))
  );
}

/** Takes a server out of the moves, and leaves it in its host, if `reasonFor` gives a reason. */
export function keepInHost(hosts: HostPlan[], reasonFor: (move: Move) => string | undefined): void {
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
