import { existsSync } from "node:fs";
import { configOf } from "../config/load.ts";
import type { Origin } from "../config/origin.ts";
import type { ServerConfig } from "../config/types.ts";
import type { Gateway } from "../gateway/gateway.ts";
import type { Server } from "../gateway/server.ts";
import { tokenFile } from "../home/tokens.ts";
import { toolTokens } from "../meta/tokens.ts";
import { counted } from "../text/count.ts";
import { messageOf } from "../text/message.ts";
import { accountOf, otherAuthorization } from "../upstreams/auth/oauth/account.ts";
import { resourceMetadata } from "../upstreams/auth/oauth/discover.ts";
import { LoginRequiredError } from "../upstreams/upstream.ts";
import type { ToolDefinition } from "../wire/protocol.ts";
import { megabytesOf } from "./group-memory.ts";
import { refreshCatalog } from "./refresh-catalog.ts";
import { note, showProgress, styled } from "./terminal/output.ts";
import { tryServers } from "./try-servers.ts";
import { withGateway } from "./with-gateway.ts";

/** A server that answered: its tools, what they cost when listed, and the memory of its processes in MB. */
export interface PassedTrial {
  tools: ToolDefinition[];
  tokens: number;
  memory: number | undefined;
}

export type Trial = PassedTrial | { failure: string; needsLogin: boolean };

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
    await server.withLease((lease) => lease.borrow().catalog.refresh()).catch(unlessListed);
    const memory = megabytesOf(server.instance?.pid);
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

function needsLogin(error: unknown): boolean {
  return error instanceof LoginRequiredError || (error instanceof Error && needsLogin(error.cause));
}
