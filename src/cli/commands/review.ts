import { type Command, USER_OPTION } from "../command.ts";
import { fetchTools, review, YES_OPTION } from "../review.ts";
import { SELECTION_OPTIONS, withNamed } from "../selection.ts";
import { print, printJson } from "../terminal/output.ts";

export const command: Command = {
  synopsis: "[SERVER...]",
  about:
    "Asks each server for its tools, shows what has changed since they were accepted, in any project, and asks whether\n" +
    "to accept that. Open windows take it up at their next request. Exits 1 if a change is left unaccepted, or a\n" +
    "server cannot be asked.",
  options: { ...YES_OPTION, ...SELECTION_OPTIONS, user: USER_OPTION },
  arity: [0, Number.POSITIVE_INFINITY],
  run: (input) =>
    withNamed(input, async (gateway) => {
      const allAnswered = await fetchTools(gateway);
      const servers = await review(gateway, input);
      if (input.json) printJson({ servers });
      else if (servers.length === 0) print(allAnswered ? "Nothing has changed." : "No change has been seen.");
      return allAnswered && servers.every(({ accepted }) => accepted) ? 0 : 1;
    }),
};
