import type { Command } from "../command.ts";
import { changePins } from "../pins/change.ts";

export const command: Command = {
  synopsis: "[SERVER...]",
  about:
    'Removes each server\'s "pin", so that its command runs as written, and deletes the versions that nothing uses.',
  arity: [0, Number.POSITIVE_INFINITY],
  run: (input) =>
    changePins(input, {
      concerns: ({ pin }) => pin !== undefined,
      nothing: "No server is pinned.",
      choose: async () => undefined,
    }),
};
