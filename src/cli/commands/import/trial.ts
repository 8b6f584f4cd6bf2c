import { globMatcher } from "../../../config/glob.ts";
import { configOf, serverOf } from "../../../config/load.ts";
import type { Origin } from "../../../config/origin.ts";
import type { ServerConfig } from "../../../config/types.ts";
import type { Gateway } from "../../../gateway/gateway.ts";
import type { Server } from "../../../gateway/server.ts";
import { holdBack, type Plan, plannedEntries } from "../../../import/plan.ts";
import { hostSpelling } from "../../../import/rules/rule.ts";
import type { Entry } from "../../../import/translate.ts";
import { toolTokens } from "../../../meta/tokens.ts";
import { counted } from "../../../text/count.ts";
import { messageOf } from "../../../text/message.ts";
import { LoginRequiredError } from "../../../upstreams/upstream.ts";
import { refreshCatalog } from "../../refresh-catalog.ts";
import { askYesNo, canAsk, note, showProgress, styled } from "../../terminal/output.ts";
import { tryServers } from "../../try-servers.ts";
import { withGateway } from "../../with-gateway.ts";

/** A server that answered: what its tools cost when listed, and their names. */
export interface Answer {
  tokens: number;
  tools: string[];
}

type Trial = Answer | { failure: string; needsLogin: boolean };

/** Fetches each server's catalog through the gateway, and takes those that don't answer out of the plan. */
export async function tryMoves(plan: Plan): Promise<Map<string, Answer>> {
  const { file, defaults } = plan.config;
  const servers = [...plannedEntries(plan)]
    .filter(([, entry]) => !entry.disabled)
    .map(([name, entry]) => serverOf(name, entry, defaults, file));
  const trials = await fetchCatalogs(servers, plan.origin);
  for (const server of servers) {
    const trial = trials.get(server.name);
    if (trial && "failure" in trial && trial.needsLogin) trials.set(server.name, await offerLogin(server, plan.origin));
  }
  const answers = new Map<string, Answer>();
  holdBack(plan.hosts, ({ as, entry }) => {
    const trial = trials.get(as);
    if (!trial) return undefined;
    if ("failure" in trial) return trial.failure;
    answers.set(as, trial);
    addRealNames(entry, trial.tools);
    return undefined;
  });
  return answers;
}

function fetchCatalogs(servers: ServerConfig[], origin: Origin): Promise<Map<string, Trial>> {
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
  try {
    // Only the tools decide whether it moves.
    await refreshCatalog(gateway, server).catch((error) => {
      if (!server.tools || server.failure) throw error;
    });
    const { definitions = [], permittedDefinitions = [] } = server.tools ?? {};
    return { tokens: toolTokens(permittedDefinitions), tools: definitions.map(({ name }) => name) };
  } catch (error) {
    const failure = `it does not answer through the gateway: ${server.failure ?? messageOf(error)}`;
    return { failure, needsLogin: needsLogin(error) };
  }
}

async function offerLogin(server: ServerConfig, origin: Origin): Promise<Trial> {
  const stays = (failure: string): Trial => ({ failure, needsLogin: true });
  if (!canAsk()) return stays("it needs a login: run mcp-facade import in a terminal, which offers one");
  if (!(await askYesNo(`${server.name} needs a login of its own for the gateway. Log in now?`)))
    return stays("it needs a login");
  try {
    await (await import("../login.ts")).login(server, origin);
  } catch (error) {
    return stays(`the login failed: ${messageOf(error)}`);
  }
  return (await fetchCatalogs([server], origin)).get(server.name) as Trial;
}

function needsLogin(error: unknown): boolean {
  return error instanceof LoginRequiredError || (error instanceof Error && needsLogin(error.cause));
}

/** A host's rule says `a_b` for a tool called `a.b`, and only the catalog tells. */
function addRealNames(entry: Entry, tools: string[]): void {
  for (const globs of [entry.deny ?? [], entry.confirm ?? []]) {
    const matches = globMatcher(globs);
    globs.push(...tools.filter((tool) => !matches(tool) && matches(hostSpelling(tool))));
  }
}
