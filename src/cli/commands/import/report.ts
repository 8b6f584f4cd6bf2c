import { existsSync } from "node:fs";
import { basename, dirname, join, sep } from "node:path";
import type { Origin } from "../../../config/origin.ts";
import { packageRoot } from "../../../config/paths.ts";
import { ruleEdits } from "../../../import/approvals.ts";
import { withThisProgram } from "../../../import/gateway-entry.ts";
import { profileOf } from "../../../import/gateway-options.ts";
import { borrowedBy } from "../../../import/omp/borrowed.ts";
import type { HostPlan, Move, Plan } from "../../../import/plan.ts";
import { changedHosts, gainedBy, lacksProfile } from "../../../import/profiles.ts";
import { extractSecrets } from "../../../import/secrets.ts";
import { isUserLevel, projectOf } from "../../../import/sources.ts";
import type { Stay } from "../../../import/survey.ts";
import { counted } from "../../../text/count.ts";

/** A plan as it may be shown: it has names and places, and no value from any entry. */
export interface Report {
  config: { file: string; isNew: boolean };
  hosts: HostReport[];
  notes: string[];
  problems: string[];
}

interface HostReport {
  host: string;
  title: string;
  file: string;
  moves: { name: string; as: string; carries: string[] }[];
  /** Its gateway's profile, if anything changes for this host. */
  profile: string | undefined;
  rules: { effect: string; file: string; old: string | undefined; added: string[] }[];
  stays: Stay[];
  projectServers: { name: string; file: string; line: number }[];
  notes: string[];
  /** Of the moved servers, and of the gateway in their place. */
  cost?: Record<"before" | "after", Cost>;
}

export interface Cost {
  processes: number;
  /** In MB. */
  memory: number | undefined;
  /** Absent where the host hides tools behind its own search, and so sends few of their definitions. */
  tokens?: number;
}

export function reportOf(plan: Plan): Report {
  const changed = changedHosts(plan);
  const hosts = plan.hosts.map(
    (each): HostReport => ({
      host: each.host.id,
      title: each.host.title,
      file: each.document.file,
      moves: each.moves.map((move) => ({ name: move.node.key, as: move.as, carries: carried(move, plan) })),
      profile: changed.includes(each) ? each.profile : undefined,
      rules: rulesOf(each, plan),
      stays: [...each.stays],
      projectServers: each.inProjects.map(({ key, file, line }) => ({ name: key, file, line })),
      notes: notesOn(each, plan),
    }),
  );
  const inNpxCache = packageRoot().includes(`${sep}_npx${sep}`);
  return {
    config: { file: plan.config.file, isNew: !plan.config.exists },
    hosts: hosts.filter((host) =>
      [host.moves, host.stays, host.projectServers, host.notes].some(({ length }) => length > 0),
    ),
    notes: inNpxCache ? ["This mcp-facade is in npx's cache, which may be cleared. Install it before you import."] : [],
    problems: plan.problems,
  };
}

function carried({ as, entry, variables }: Move, plan: Plan): string[] {
  const secrets = new Map<string, string>();
  extractSecrets(as, entry.upstream, secrets);
  const lists = { allow: entry.allow, deny: entry.deny, confirm: entry.confirm, variables: variables[0] && variables };
  return [
    plan.existing.has(as) ? "in the config already" : "",
    entry.disabled ? "disabled" : "",
    secrets.size > 0 ? counted(secrets.size, "secret") : "",
    ...Object.entries(lists).map(([key, list]) => (list ? `${key}: ${list.join(", ") || "none"}` : "")),
  ].filter(Boolean);
}

function rulesOf(host: HostPlan, plan: Plan): HostReport["rules"] {
  return ruleEdits(host, plan).map(({ effect, place, old, tools }) => ({
    effect,
    file: place.file ?? host.document.file,
    old,
    added: tools.map((tool) => place.spell(host.gatewayName, tool)),
  }));
}

function notesOn(plan: HostPlan, whole: Plan): string[] {
  const { host, moves, gateway, stays, profile, document } = plan;
  const isChanged = changedHosts(whole).includes(plan);
  const approved = moves.filter(({ losesApproval }) => losesApproval).map(({ node }) => node.key);
  const borrowed = borrowedBy(plan, whole).map(({ as }) => as);
  const gained = isChanged ? gainedBy(plan, whole) : [];
  const hasGlob = ruleEdits(plan, whole).some(({ tools }) => tools.some((tool) => /[*?]/.test(tool)));
  return [
    isChanged && lacksProfile(plan) && `Its entry "${gateway?.name}" gets --profile ${profile}, and keeps its servers.`,
    isChanged &&
      gateway &&
      !profileOf(gateway.entry) &&
      withThisProgram(gateway.entry, whole.origin) !== gateway.entry &&
      `Its entry "${gateway.name}" starts another copy of mcp-facade, and will start this one.`,
    isChanged &&
      borrowed.length > 0 &&
      `It loads other hosts' files, so its own gateway will serve these too: ${borrowed.join(", ")}.`,
    gained.length > 0 && `It gains the config's entries that are in every profile: ${gained.join(", ")}.`,
    moves.length > 0 &&
      isShared(plan, whole.origin) &&
      `${basename(document.file)} may be shared with a team through git. Its new entry has paths of this machine, so do not commit it.`,
    gateway &&
      moves.length > 0 &&
      `Whatever ${host.title} allows "${gateway.name}" to do will hold for these servers too.`,
    hasGlob && "A rule with a wildcard becomes one rule for each tool that it matches now.",
    approved.length > 0 && `Shared approvals are dropped, so expect questions about: ${approved.join(", ")}.`,
    host.id === "other" && stays.length > 0 && "If this is the file of a known host, --host NAME says how to read it.",
  ].filter((text) => typeof text === "string");
}

function isShared(source: HostPlan, origin: Origin): boolean {
  const { host, document } = source;
  const isInRepository = (folder: string): boolean =>
    existsSync(join(folder, ".git")) || (dirname(folder) !== folder && isInRepository(dirname(folder)));
  return (
    !isUserLevel(source, origin) &&
    (projectOf(host, document.file, origin) !== undefined || isInRepository(dirname(document.file)))
  );
}
