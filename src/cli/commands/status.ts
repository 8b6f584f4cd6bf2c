import type { Command } from "../command.ts";
import { namedServersConfig, SELECTION_OPTIONS } from "../selection.ts";
import { showStatuses } from "../terminal/statuses.ts";
import { tryServers } from "../try-servers.ts";
import { withGateway } from "../with-gateway.ts";

export const command: Command = {
  synopsis: "[SERVER...]",
  about:
    "Starts each server, asks for its tools and stops it again. Shows how many tools it has, how many are listed,\n" +
    "about what all would cost in tokens, and the cause of a failure. Exits 1 if any server fails.",
  options: SELECTION_OPTIONS,
  arity: [0, Number.POSITIVE_INFINITY],
  run: (input) =>
    withGateway(namedServersConfig(input), input.origin, async (gateway) => {
      const statuses = await tryServers(gateway, (server) =>
        server.withLease((lease) => lease.borrow().catalog.load("tools")),
      );
      return showStatuses(statuses, gateway.config.file, input.json);
    }),
};
