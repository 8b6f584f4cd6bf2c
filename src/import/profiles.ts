import { type JsonNode, member } from "../config/jsonc.ts";
import { isFacadeSettings } from "../config/layout.ts";
import { SEPARATOR } from "../gateway/names.ts";
import { toolsToList } from "./approvals.ts";
import { plannedEntries, RULE_KEYS } from "./entries.ts";
import type { Setting } from "./files/settings.ts";
import { onlyOf, profileOf } from "./gateway-options.ts";
import { borrowedBy } from "./omp/borrowed.ts";
import { TOOLBOX } from "./own-config.ts";
import type { HostPlan, Plan } from "./plan.ts";
import type { Entry } from "./translate.ts";

/** Something that the config gains for the sake of the profile that is its `owner`. */
export interface ProfileSetting extends Setting {
  owner?: string | undefined;
}

/** The hosts whose gateway entry is written, or whose profile gains something. */
export function changedHosts(plan: Plan): HostPlan[] {
  const { hosts, config } = plan;
  const isActive = hosts.some(
    (host) =>
      host.moves.length > 0 || (host.isChosen && config.exists && (lacksProfile(host) || isMissingServers(host, plan))),
  );
  // A gateway that was left without a profile would gain the other hosts' servers, so all change together.
  return isActive
    ? hosts.filter((host) => host.moves.length > 0 || lacksProfile(host) || isMissingServers(host, plan))
    : [];
}

/** Whether its gateway picks servers by an `--only` that an import wrote, or serves them all. */
export function lacksProfile({ gateway, keepsOnly }: HostPlan): boolean {
  return gateway !== undefined && profileOf(gateway.entry) === undefined && !keepsOnly;
}

/** All that the config needs for each changed host to have the servers, rules and tools that it had. */
export function profileSettings(plan: Plan): ProfileSetting[] {
  const changed = changedHosts(plan);
  return [
    ...changed.map(({ profile }) => ({ path: ["$profiles", profile], value: {}, owner: profile })),
    ...keptMemberships(changed, plan),
    ...changed.flatMap((host) => [...newMemberships(host, plan), ...contentsOf(host, plan)]),
    ...[...plannedEntries(plan)].flatMap(([name, planned]) => {
      const entry = plan.existing.get(name);
      return entry?.profiles?.flatMap((profile) => rulesBeyond(name, entry, planned, profile)) ?? [];
    }),
  ];
}

/** The entries that a host does not have now, and gets because they are in every profile. */
export function gainedBy(host: HostPlan, plan: Plan): string[] {
  const had = [...host.moves, ...borrowedBy(host, plan)].map(({ as }) => as);
  if (host.keepsOnly || (host.gateway && !lacksProfile(host))) return [];
  return serverEntries(plan)
    .filter((node) => isForAll(node, plan) && !serves(host, node.key) && !had.includes(node.key))
    .map(({ key }) => key);
}

/** What a host's own profile holds. */
function contentsOf(host: HostPlan, plan: Plan): ProfileSetting[] {
  const { profile, moves } = host;
  const planned = plannedEntries(plan);
  return [
    ...toolsToList(host, plan).map((item) => listed(profile, "used", item)),
    ...moves.flatMap(({ as, entry }) => rulesBeyond(as, entry, planned.get(as) ?? entry, profile)),
  ];
}

/** The rules that only some of the hosts that share an entry have. */
function rulesBeyond(name: string, own: Entry, shared: Entry, profile: string): ProfileSetting[] {
  return RULE_KEYS.flatMap((key) =>
    (own[key] ?? [])
      .filter((glob) => !shared[key]?.includes(glob))
      .map((glob) => listed(profile, key, name + SEPARATOR + glob)),
  );
}

function listed(profile: string, key: string, item: string): ProfileSetting {
  return { path: ["$profiles", profile, key], item, owner: profile };
}

function newMemberships(host: HostPlan, plan: Plan): ProfileSetting[] {
  const { profile, moves, gateway } = host;
  const servers = [
    ...(gateway && !plan.config.exists && serves(host, TOOLBOX.name) ? [{ as: TOOLBOX.name, from: host }] : []),
    ...moves.map(({ as }) => ({ as, from: host })),
    ...borrowedBy(host, plan),
  ];
  return servers
    .filter(({ as }) => !plan.config.usable.some((node) => node.key === as && isForAll(node, plan)))
    .map(({ as, from }) => ({ path: [as, "profiles"], item: profile, owner: from.profile }));
}

/** Puts each entry in the profiles of the gateways that served it before they had one. */
function keptMemberships(changed: HostPlan[], plan: Plan): ProfileSetting[] {
  const { root } = plan.config.document;
  const converted = changed.filter(({ gateway }) => gateway && profileOf(gateway.entry) === undefined);
  const others = plan.config.profiles.filter((name) => !converted.some(({ profile }) => profile === name));
  return serverEntries(plan)
    .filter((node) => !isForAll(node, plan))
    .flatMap((node) => {
      const section = root.children.filter((child) => child !== node && child.children.includes(node));
      const path = [...section.map(({ key }) => key), node.key, "profiles"];
      const owners = converted.filter((host) => serves(host, node.key)).map(({ profile }) => profile);
      const items = [
        ...owners.map((owner) => ({ path, item: owner, owner })),
        ...(member(node, "profiles") ? [] : others.map((item) => ({ path, item }))),
      ];
      // With no list at all it would be in every profile.
      return [...items, { path, value: [] }];
    });
}

/** Whether an entry stays in every profile. One that an import made, or that only some `--only` lists name, does not. */
function isForAll(node: JsonNode, { hosts, journal, config }: Plan): boolean {
  if (member(node, "profiles")) return false;
  const picking = hosts.filter((host) => lacksProfile(host) && onlyOf(host.gateway?.entry ?? {}));
  const having = picking.filter((host) => serves(host, node.key));
  const isImported = journal.additions.some((each) => each.config === config.file && each.name === node.key);
  return picking.length === 0 || (!isImported && [0, picking.length].includes(having.length));
}

function serves({ gateway }: HostPlan, name: string): boolean {
  return (
    gateway !== undefined && (onlyOf(gateway.entry)?.some((each) => each.toLowerCase() === name.toLowerCase()) ?? true)
  );
}

function serverEntries({ config }: Plan): JsonNode[] {
  return config.entries.filter((node) => node.type === "object" && !isFacadeSettings(node));
}

function isMissingServers(host: HostPlan, plan: Plan): boolean {
  return borrowedBy(host, plan).length > 0;
}
