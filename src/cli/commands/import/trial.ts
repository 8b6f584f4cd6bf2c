import { mkdir } from "node:fs/promises";
import { dirname } from "node:path";
import { globMatcher } from "../../../config/glob.ts";
import { serverOf } from "../../../config/load.ts";
import type { Origin } from "../../../config/origin.ts";
import type { ServerConfig } from "../../../config/types.ts";
import { plannedGateway } from "../../../import/apply.ts";
import { plannedEntries } from "../../../import/entries.ts";
import { findsCommand, type HostLaunch, hostLaunch, originOf } from "../../../import/launch.ts";
import { keepHidingEntries } from "../../../import/omp/borrowed.ts";
import { type HostPlan, keepInHost, type Move, type Plan } from "../../../import/plan.ts";
import { hostSpelling } from "../../../import/rules/rule.ts";
import { isSameFile } from "../../../import/sources.ts";
import { CannotMoveError } from "../../../import/template.ts";
import type { Entry } from "../../../import/translate.ts";
import { messageOf } from "../../../text/message.ts";
import type { ToolDefinition } from "../../../wire/protocol.ts";
import { askYesNo, note, styled } from "../../terminal/output.ts";
import { fetchCatalogs, type PassedTrial, type Trial } from "../../trial.ts";
import { dropTuning } from "../../tune.ts";

/** Resolves to why there is no login, if there is none. */
type LogIn = (server: ServerConfig) => Promise<string | undefined>;

/** Starts each server as its host's gateway will, and takes those that don't answer out of the plan. With `asks` it offers logins. */
export async function tryMoves(plan: Plan, asks: boolean): Promise<Map<Move, PassedTrial>> {
  const answers = new Map<Move, PassedTrial>();
  const logIn = asks
    ? loginOffers(plan.origin)
    : async () => "it needs a login: run mcp-facade import in a terminal, which offers one";
  // A `${exec:…}` runs in this folder. If it cannot be made, writing the config will say so.
  await mkdir(dirname(plan.config.file), { recursive: true, mode: 0o700 }).catch(() => {});
  for (const host of plan.hosts.filter(({ moves }) => moves.length > 0)) {
    note(styled("bold", host.host.title));
    const origin = gatewayOrigin(host, plan);
    const trials = typeof origin === "string" ? undefined : await tryHost(host, plan, origin, logIn);
    keepInHost([host], (move) => {
      if (typeof origin === "string") return origin;
      const trial = trials?.get(move.as);
      if (!trial) return undefined;
      if ("failure" in trial) return trial.failure;
      answers.set(move, trial);
      move.tools = trial.tools;
      addRealNames(move.entry, trial.tools);
      return undefined;
    });
  }
  keepHidingEntries(plan);
  return answers;
}

/** Where the host's gateway will run, or else why it won't. */
function gatewayOrigin(host: HostPlan, plan: Plan): Origin | string {
  const launch = launchOf(host, plan);
  if (typeof launch === "string") return launch;
  if (!findsCommand(launch)) return `the gateway's entry starts ${launch.command}, which is not found`;
  const origin = originOf(launch, plan.origin);
  if (origin.home === plan.origin.home || isSameFile(origin.home, plan.origin.home)) return origin;
  return `the gateway's entry has its secrets and logins in ${origin.home}; set MCP_FACADE_HOME to that`;
}

export function launchOf(host: HostPlan, plan: Plan): HostLaunch | string {
  try {
    return hostLaunch(host.host, plannedGateway(host, plan), plan.origin);
  } catch (error) {
    if (error instanceof CannotMoveError) return `the gateway's entry cannot be tried: ${error.message}`;
    throw error;
  }
}

async function tryHost(host: HostPlan, plan: Plan, origin: Origin, logIn: LogIn): Promise<Map<string, Trial>> {
  let planned = plannedEntries(plan);
  const serverFor = ({ as, entry }: Move, upstream = planned.get(as)?.upstream ?? entry.upstream): ServerConfig =>
    serverOf(as, { ...planned.get(as), upstream, deny: entry.deny ?? [] }, plan.config.defaults, plan.config.file);
  const moves = host.moves.filter(({ entry }) => !entry.disabled);
  const trials = await fetchCatalogs(
    moves.map((move) => serverFor(move)),
    origin,
  );
  const tryAgain = async (server: ServerConfig): Promise<Trial> =>
    (await fetchCatalogs([server], origin)).get(server.name) as Trial;

  for (const move of moves) {
    const { as, entry } = move;
    const trial = trials.get(as);
    if (trial && "failure" in trial && dropTuning(as, plan.tunings)) {
      planned = plannedEntries(plan);
      trials.set(as, await tryAgain(serverFor(move)));
    }
    if (!trial || !("failure" in trial && trial.needsLogin) || !("url" in entry.upstream)) continue;
    const isOwn =
      !plan.existing.has(as) &&
      !plan.hosts.some((other) => other !== host && other.moves.some((each) => each.as === as));
    const credentialId = isOwn ? host.host.credentialId?.(entry.upstream.url) : undefined;
    if (credentialId) {
      const upstream = { ...entry.upstream, oauth: undefined, credentialId };
      const withHostsLogin = await tryAgain(serverFor(move, upstream));
      if (!("failure" in withHostsLogin)) {
        entry.upstream = upstream;
        trials.set(as, withHostsLogin);
        continue;
      }
    }
    const failure = await logIn(serverFor(move));
    trials.set(as, failure ? { failure, needsLogin: true } : await tryAgain(serverFor(move)));
  }
  return trials;
}

/** A login that is declined for one host is not offered again for the next. */
function loginOffers(origin: Origin): LogIn {
  const declined = new Set<string>();
  return async (server) => {
    const { name } = server;
    if (declined.has(name) || !(await askYesNo(`${name} needs a login of its own for the gateway. Log in now?`))) {
      declined.add(name);
      return "it needs a login";
    }
    try {
      await (await import("../../login.ts")).login(server, origin);
      return undefined;
    } catch (error) {
      return `the login failed: ${messageOf(error)}`;
    }
  };
}

/**
 * Adds the real names of tools to the rules. A host's rule says `a_b` for a tool called `a.b`, which only the catalog
 * shows.
 */
function addRealNames(entry: Entry, tools: ToolDefinition[]): void {
  for (const globs of [entry.deny ?? [], entry.confirm ?? []]) {
    const matches = globMatcher(globs);
    globs.push(...tools.map(({ name }) => name).filter((tool) => !matches(tool) && matches(hostSpelling(tool))));
  }
}
