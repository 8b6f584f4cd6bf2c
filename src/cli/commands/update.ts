import type { Origin } from "../../config/origin.ts";
import type { ServerConfig } from "../../config/types.ts";
import type { Command } from "../command.ts";
import { changePins } from "../pins/change.ts";
import { preparePin } from "../pins/prepare.ts";
import { fetchTools, review, YES_OPTION } from "../review.ts";
import { withGateway } from "../with-gateway.ts";

export const command: Command = {
  synopsis: "[SERVER...]",
  about:
    "Moves each pin to the version that the server's command would fetch today. Open windows follow at their next\n" +
    "call. Shows how its tools differ, and asks whether to accept that. A server whose new version cannot be\n" +
    "installed keeps its pin, and makes the exit status 1.",
  options: YES_OPTION,
  arity: [0, Number.POSITIVE_INFINITY],
  run: (input) =>
    changePins(input, {
      concerns: ({ pin }) => pin !== undefined,
      nothing: 'No server is pinned. "mcp-facade pin" pins them.',
      choose: (server) => nextPin(server, input.origin),
      async moved(before, after) {
        // The old version may never have been asked, and then there would be nothing to compare with.
        await withGateway(before, input.origin, fetchTools);
        const [reviewed] = await withGateway(after, input.origin, async (gateway) => {
          await fetchTools(gateway);
          return review(gateway, input);
        });
        return { accepted: true, changes: [], ...reviewed };
      },
    }),
};

async function nextPin(server: ServerConfig, origin: Origin): Promise<string> {
  if (!server.pin) throw new Error(`it has no pin. "mcp-facade pin ${server.name}" gives it one`);
  return preparePin(server, origin);
}
