import type { Origin } from "../../config/origin.ts";
import type { ServerConfig } from "../../config/types.ts";
import type { Command } from "../command.ts";
import { changePins } from "../pins/change.ts";
import { preparePin } from "../pins/prepare.ts";

export const command: Command = {
  synopsis: "[SERVER...]",
  about:
    "Moves each pin to the version that the server's command would fetch today. Open windows follow at their next\n" +
    "call. A server whose new version cannot be installed keeps its pin, and makes the exit status 1.",
  arity: [0, Number.POSITIVE_INFINITY],
  run: (input) =>
    changePins(input, {
      concerns: ({ pin }) => pin !== undefined,
      nothing: 'No server is pinned. "mcp-facade pin" pins them.',
      choose: (server) => nextPin(server, input.origin),
    }),
};

/** The config is edited only after this resolves, so until then `server` and `{ ...server, pin }` can both be run. */
async function nextPin(server: ServerConfig, origin: Origin): Promise<string> {
  if (!server.pin) throw new Error(`it has no pin. "mcp-facade pin ${server.name}" gives it one`);
  return preparePin(server, origin);
}
