import { asPackageCommand } from "../../upstreams/pins/command.ts";
import type { Command } from "../command.ts";
import { changePins } from "../pins/change.ts";
import { preparePin } from "../pins/prepare.ts";

export const command: Command = {
  synopsis: "[SERVER...]",
  about:
    'Installs the package of each npx, bunx or pnpm dlx server, and writes its version as "pin". From then on it\n' +
    "starts directly, and offline. A server that has a pin keeps it, and has that version installed.\n" +
    "One that cannot be installed is left as it was, and makes the exit status 1.",
  arity: [0, Number.POSITIVE_INFINITY],
  run: (input) =>
    changePins(input, {
      concerns: ({ upstream }) => asPackageCommand(upstream) !== undefined,
      nothing: "No server has an npx, bunx or pnpm dlx command that can be pinned.",
      choose: (server) => preparePin(server, input.origin, server.pin),
    }),
};
