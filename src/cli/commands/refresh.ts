import type { Command } from "../command.ts";
import { refreshCatalog } from "../refresh-catalog.ts";
import { namedServersConfig, SELECTION_OPTIONS } from "../selection.ts";
import { showStatuses } from "../terminal/statuses.ts";
import { tryServers } from "../try-servers.ts";
import { withGateway } from "../with-gateway.ts";

export const command: Command = {
  synopsis: "[SERVER...]",
  about:
    "Fetches each server's tools, prompts and resources again, including lists that it once failed to answer.\n" +
    "A server that fails keeps its old catalog, and makes the exit status 1.",
  options: SELECTION_OPTIONS,
  arity: [0, Number.POSITIVE_INFINITY],
  run: (input) =>
    withGateway(namedServersConfig(input), input.origin, async (gateway) => {
      const statuses = await tryServers(gateway, (server) => refreshCatalog(gateway, server));
      return showStatuses(statuses, gateway.config.file, input.json);
    }),
};
