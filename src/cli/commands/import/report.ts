import { sep } from "node:path";
import { loadConfig } from "../../../config/load.ts";
import type { Origin } from "../../../config/origin.ts";
import { packageRoot } from "../../../config/paths.ts";
import { narrowConfig } from "../../../config/select.ts";
import { needsOnlyFlag } from "../../../import/apply.ts";
import type { HostPlan, Move, Plan } from "../../../import/plan.ts";
import { extractSecrets } from "../../../import/secrets.ts";
import type { Stay } from "../../../import/survey.ts";
import { toolListing } from "../../../meta/listing.ts";
import { approximately, toolTokens } from "../../../meta/tokens.ts";
import { counted } from "../../../text/count.ts";
import { print, printTable, styled } from "../../terminal/output.ts";
import { withGateway } from "../../with-gateway.ts";
import type { Answer } from "./trial.ts";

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
  stays: Stay[];
  projectServers: { name: string; file: string; line: number }[];
  notes: string[];
  /** Of the moved servers, and of the gateway in their place. */
  cost?: Record<"before" | "after", { tokens: number; processes: number }>;
}

export function reportOf(plan: Plan): Report {
  const hosts = plan.hosts.map(
    (each): HostReport => ({
      host: each.host.id,
      title: each.host.title,
      file: each.document.file,
      moves: each.moves.map((move) => ({ name: move.node.key, as: move.as, carries: carried(move, plan) })),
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

/** Adds tokens and processes to the report of a plan that has been applied. */
export async function addCosts(report: Report, plan: Plan, answers: Map<string, Answer>): Promise<void> {
  for (const { document, moves } of plan.hosts) {
    const host = report.hosts.find(({ file }) => file === document.file);
    const running = moves.filter(({ as }) => answers.has(as));
    if (!host || running.length === 0) continue;
    const names = running.map(({ as }) => as);
    const config = narrowConfig(loadConfig(plan.config.file, plan.origin), names);
    const listed = await withGateway(config, plan.origin, async (gateway) => toolTokens(toolListing(gateway)));
    const tokens = running.reduce((sum, { as }) => sum + (answers.get(as)?.tokens ?? 0), 0);
    const processes = running.filter(({ entry }) => "command" in entry.upstream).length;
    host.cost = { before: { tokens, processes }, after: { tokens: listed, processes: 1 } };
  }
}

export function printPlan({ config, hosts, notes }: Report, origin: Origin): void {
  for (const { title, file, moves, stays, projectServers, notes: hostNotes } of hosts) {
    print(styled("bold", title), "  ", styled("dim", withTilde(file, origin)));
    const rows = moves.map(({ name, as, carries }) => [
      styled("green", "  move"),
      name === as ? name : `${name} → ${as}`,
      styled("dim", carries.join("; ")),
    ]);
    printTable([], rows);
    for (const stay of stays) printStay(stay, origin);
    for (const { name, file: at, line } of projectServers) {
      print(styled("dim", `  leave ${name}  ${withTilde(at, origin)}:${line}: it belongs to a project`));
    }
    for (const text of hostNotes) print(styled("cyan", "  note  "), text);
    print();
  }
  if (hosts.some(({ moves }) => moves.length > 0)) {
    print(`The servers go to ${config.isNew ? "a new config, " : ""}${withTilde(config.file, origin)}.`);
    print("Each is started once first, and stays where it is if it doesn't answer.");
  }
  for (const text of notes) print(styled("yellow", text));
}

/** What has happened, beyond what the plan said. */
export function printOutcome(planned: Report, { hosts }: Report, origin: Origin): void {
  print();
  for (const { title, file, stays } of hosts) {
    const known = planned.hosts.find((host) => host.file === file)?.stays ?? [];
    const late = stays.filter((stay) => !known.includes(stay));
    if (late.length === 0) continue;
    print(styled("bold", title));
    for (const stay of late) printStay(stay, origin);
    print();
  }
  const rows = hosts.flatMap(({ title, moves, cost }) => {
    if (!cost) return [];
    const { before, after } = cost;
    const tokens = `${approximately(before.tokens)} → ${approximately(after.tokens)}`;
    return [[title, `${moves.length}`, tokens, `${before.processes} → ${after.processes}`]];
  });
  if (rows.length > 0) printTable(["Host", "Moved", "Tokens in each request", "Processes at start"], rows, [1, 2, 3]);
  const isMoved = hosts.some(({ moves }) => moves.length > 0);
  print(
    isMoved ? "\nRestart these hosts to use the gateway. To go back: mcp-facade import --undo" : "Nothing was moved.",
  );
}

/** Writes the user's home at the start of a text as `~`. */
export function withTilde(text: string, { userHome }: Origin): string {
  return text.startsWith(userHome + sep) ? `~${text.slice(userHome.length)}` : text;
}

function printStay({ name, reason }: Stay, origin: Origin): void {
  print(styled("yellow", "  stay  "), `${name}  ${withTilde(reason, origin).replaceAll("\n", "\n        ")}`);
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

function notesOn(plan: HostPlan, whole: Plan): string[] {
  const { host, moves, gateway, stays } = plan;
  const approved = moves.filter(({ wasApproved }) => wasApproved).map(({ node }) => node.key);
  return [
    needsOnlyFlag(plan, whole) && `Its entry "${gateway?.name}" gets --only, so that it gains no other host's servers.`,
    gateway &&
      moves.length > 0 &&
      `Whatever ${host.title} allows "${gateway.name}" to do will hold for these servers too.`,
    approved.length > 0 && `Approvals are not carried over, so expect questions about: ${approved.join(", ")}.`,
    host.hasHiddenSwitches &&
      moves.length > 0 &&
      `What you switched off in ${host.title}'s own window cannot be read: add it to "deny".`,
    host.id === "other" && stays.length > 0 && "If this is the file of a known host, --host NAME says how to read it.",
  ].filter((text) => typeof text === "string");
}
