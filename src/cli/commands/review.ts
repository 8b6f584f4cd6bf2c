import { acceptChanges, pendingChanges } from "../../gateway/changes/judge.ts";
import { counted } from "../../text/count.ts";
import type { Command } from "../command.ts";
import { SELECTION_OPTIONS, withNamed } from "../selection.ts";
import { kindOf, printChanges } from "../terminal/changes.ts";
import { askYesNo, note, print, printJson } from "../terminal/output.ts";
import { tryServers } from "../try-servers.ts";

export const command: Command = {
  synopsis: "[SERVER...]",
  about:
    "Asks each server for its tools, shows what has changed since they were accepted, in any project, and asks whether\n" +
    "to accept that. Open windows take it up at their next request. Exits 1 if a change is left unaccepted.",
  options: { yes: { type: "boolean", short: "y", help: "Accept without asking" }, ...SELECTION_OPTIONS },
  arity: [0, Number.POSITIVE_INFINITY],
  run: (input) =>
    withNamed(input, async (gateway) => {
      const statuses = await tryServers(gateway, (_, server) =>
        server.withLease((lease) => lease.borrow().catalog.load("tools")),
      );
      for (const { name, cause } of statuses) if (cause) input.origin.warn(`${name} could not be asked: ${cause}`);
      const servers = [];
      for (const { name, changes: watch } of gateway.upstreams) {
        const changes = watch ? pendingChanges(watch.files) : [];
        if (!watch || changes.length === 0) continue;
        if (!input.json) printChanges(name, changes);
        const question = `Accept ${counted(changes.length, "change")} to ${name}?`;
        const accepted = input.options.yes === true || (!input.json && (await askYesNo(question)));
        if (accepted) acceptChanges(watch.files, changes);
        if (!input.json)
          note(accepted ? `Accepted for ${name}.` : `Not accepted for ${name}. Answer y at a terminal, or pass --yes.`);
        servers.push({
          name,
          accepted,
          changes: changes.map((change) => ({ kind: kindOf(change), ...change, id: undefined })),
        });
      }
      if (input.json) printJson({ servers });
      else if (servers.length === 0) print("Nothing has changed.");
      return servers.every(({ accepted }) => accepted) ? 0 : 1;
    }),
};
