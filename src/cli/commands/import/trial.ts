import { existsSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import which from "which";
import { globMatcher } from "../../../config/glob.ts";
import { configOf, serverOf } from "../../../config/load.ts";
import type { Origin } from "../../../config/origin.ts";
import type { ServerConfig } from "../../../config/types.ts";
import type { Gateway } from "../../../gateway/gateway.ts";
import type { Server } from "../../../gateway/server.ts";
import { tokenFile } from "../../../home/tokens.ts";
import { plannedGateway } from "../../../import/apply.ts";
import { plannedEntries } from "../../../import/entries.ts";
import { type HostLaunch, hostLaunch, originOf } from "../../../import/launch.ts";
import { keepHidingEntries } from "../../../import/omp/borrowed.ts";
import { type HostPlan, holdBack, type Move, type Plan } from "../../../import/plan.ts";
import { hostSpelling } from "../../../import/rules/rule.ts";
import { isSameFile } from "../../../import/sources.ts";
import { CannotMoveError } from "../../../import/template.ts";
import type { Entry } from "../../../import/translate.ts";
import { toolTokens } from "../../../meta/tokens.ts";
import { counted } from "../../../text/count.ts";
import { messageOf } from "../../../text/message.ts";
import { accountOf, otherAuthorization } from "../../../upstreams/auth/oauth/account.ts";
import { resourceMetadata } from "../../../upstreams/auth/oauth/discover.ts";
import { LoginRequiredError } from "../../../upstreams/upstream.ts";
import type { ToolDefinition } from "../../../wire/protocol.ts";
import { refreshCatalog } from "../../refresh-catalog.ts";
import { askYesNo, canAsk, note, showProgress, styled } from "../../terminal/output.ts";
import { tryServers } from "../../try-servers.ts";
import { dropTuning } from "../../tune.ts";
import { withGateway } from "../../with-gateway.ts";
import { memoryAfter } from "./memory.ts";

/** A server that answered: its tools, what they cost when listed, and the memory of its processes in MB. */
export interface Answer {
  tools: ToolDefinition[];
  tokens: number;
  memory: number | undefined;
}

export type Trial = Answer | { failure: string; needsLogin: boolean };

/** Starts each server as its host's gateway will, and takes those that don't answer out of the plan. */
export async function tryMoves(plan: Plan): Promise<Map<Move, Answer>> {
  const answers = new Map<Move, Answer>();
  const declined = new Set<string>();
  // A `${exec:…}` runs in this folder. If it cannot be made, writing the config will say so.
  await mkdir(dirname(plan.config.file), { recursive: true, mode: 0o700 }).catch(() => {});
  for (const host of plan.hosts.filter(({ moves }) => moves.length > 0)) {
    note(styled("bold", host.host.title));
    const origin = gatewayOrigin(host, plan);
    const trials = typeof origin === "string" ? undefined : await tryHost(host, plan, origin, declined);
    holdBack([host], (move) => {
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
  const { command, env, cwd } = launch;
  const program = /[\\/]/.test(command) ? resolve(cwd, command) : command;
  if (!which.sync(program, { path: env.PATH ?? "", nothrow: true }))
    return `the gateway's entry starts ${command}, which is not found`;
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

async function tryHost(host: HostPlan, plan: Plan, origin: Origin, declined: Set<string>): Promise<Map<string, Trial>> {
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
    const failure = declined.has(as) ? "it needs a login" : await offerLogin(serverFor(move), plan.origin, declined);
    trials.set(as, failure ? { failure, needsLogin: true } : await tryAgain(serverFor(move)));
  }
  return trials;
}

export function fetchCatalogs(servers: ServerConfig[], origin: Origin): Promise<Map<string, Trial>> {
  return withGateway(configOf(servers), origin, async (gateway) => {
    const trials = new Map<string, Trial>();
    await tryServers(gateway, async (_, server) => {
      const trial = await fetchCatalog(gateway, server);
      trials.set(server.name, trial);
      const said =
        "failure" in trial
          ? styled("red", trial.needsLogin ? "needs a login" : "failed")
          : styled("green", counted(trial.tools.length, "tool"));
      showProgress("");
      note(styled("dim", `[${trials.size}/${servers.length}] `), `${server.name}: `, said);
    });
    return trials;
  });
}

async function fetchCatalog(gateway: Gateway, server: Server): Promise<Trial> {
  // Only the tools decide whether it moves.
  const unlessListed = (error: unknown): void => {
    if (!server.tools || server.failure) throw error;
  };
  try {
    const memory = await memoryAfter(() =>
      server.withLease((lease) => lease.borrow().catalog.refresh()).catch(unlessListed),
    );
    if (await lacksLogin(server.config as ServerConfig, gateway.origin))
      return { failure: "it needs a login", needsLogin: true };
    await refreshCatalog(gateway, server).catch(unlessListed);
    const { definitions = [], permittedDefinitions = [] } = server.tools ?? {};
    return { tools: definitions, tokens: toolTokens(permittedDefinitions), memory };
  } catch (error) {
    const failure = `it does not answer through the gateway: ${server.failure ?? messageOf(error)}`;
    return { failure, needsLogin: needsLogin(error) };
  }
}

/** Some servers list their tools for anyone, and want a login only for a call. They still say where to log in. */
async function lacksLogin(server: ServerConfig, origin: Origin): Promise<boolean> {
  if (!("url" in server.upstream)) return false;
  const account = accountOf(server, origin);
  if (otherAuthorization(account.config) || account.secrets.size > 0 || existsSync(tokenFile(account))) return false;
  const about = await resourceMetadata(account, new URL(account.config.url), undefined).catch(() => undefined);
  return about?.authorization_servers !== undefined;
}

/** Resolves to why there is no login, if there is none. */
async function offerLogin(server: ServerConfig, origin: Origin, declined: Set<string>): Promise<string | undefined> {
  if (!canAsk()) return "it needs a login: run mcp-facade import in a terminal, which offers one";
  if (!(await askYesNo(`${server.name} needs a login of its own for the gateway. Log in now?`))) {
    declined.add(server.name);
    return "it needs a login";
  }
  try {
    await (await import("../login.ts")).login(server, origin);
    return undefined;
  } catch (error) {
    return `the login failed: ${messageOf(error)}`;
  }
}

function needsLogin(error: unknown): boolean {
  return error instanceof LoginRequiredError || (error instanceof Error && needsLogin(error.cause));
}

/** A host's rule says `a_b` for a tool called `a.b`, and only the catalog tells. */
function addRealNames(entry: Entry, tools: ToolDefinition[]): void {
  for (const globs of [entry.deny ?? [], entry.confirm ?? []]) {
    const matches = globMatcher(globs);
    globs.push(...tools.map(({ name }) => name).filter((tool) => !matches(tool) && matches(hostSpelling(tool))));
  }
}
