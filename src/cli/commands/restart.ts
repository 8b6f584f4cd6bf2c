import { selectConfig } from "../../config/select.ts";
import type { ServerConfig } from "../../config/types.ts";
import { entryId } from "../../home/files.ts";
import { counted } from "../../text/count.ts";
import type { Command } from "../command.ts";
import { askRunning } from "../running.ts";
import { print, printJson } from "../terminal/output.ts";

/** Enough for a server that has to be killed. */
const ANSWER_MS = 5000;

export const command: Command = {
  synopsis: "SERVER",
  about:
    "Stops a server in every window, and in the broker. Its open calls fail, and its next call starts it again.\n" +
    "Exits 1 if a window did not answer.",
  arity: [1, 1],
  async run({ args: [name], origin, selection, json }) {
    const server = selectConfig({ ...selection, server: name }, origin).servers[0] as ServerConfig;
    const answers = await askRunning(origin, "facade/restart", { entry: entryId(server, origin) }, ANSWER_MS);
    const restarted = answers.reduce((sum, { answer }) => sum + Number(answer?.get("restarted")?.value ?? 0), 0);
    const notAnswering = answers.flatMap(({ pid, answer }) => (answer ? [] : pid));
    if (json) printJson({ server: server.name, restarted, notAnswering });
    else if (restarted > 0)
      print(`Stopped ${counted(restarted, "instance")} of ${server.name}. The next call starts it again.`);
    else print(`${server.name} is not running. The next call starts it.`);
    if (notAnswering.length > 0) origin.warn(`these processes did not answer: ${notAnswering.join(", ")}`);
    return notAnswering.length > 0 ? 1 : 0;
  },
};
