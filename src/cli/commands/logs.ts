import { readFileSync, statSync } from "node:fs";
import { loadConfig } from "../../config/load.ts";
import { narrowConfig } from "../../config/narrow.ts";
import type { Config } from "../../config/types.ts";
import { stderrFile } from "../../home/logs.ts";
import { ago } from "../../meta/status.ts";
import type { Command } from "../command.ts";
import { aside, note, print, printJson } from "../terminal/output.ts";

export const command: Command = {
  synopsis: "SERVER",
  about: "Prints the end of what a server last wrote to stderr, under any gateway, with its secrets masked.",
  arity: [1, 1],
  async run({ args: [wanted = ""], configFile, json }) {
    const config = loadConfig(configFile);
    const server = nameIn(config, wanted);
    const file = stderrFile(server);
    const stats = statSync(file, { throwIfNoEntry: false });
    // Secrets were masked before it was saved.
    const text = stats ? readFileSync(file, "utf8").trimEnd() : "";
    if (json) printJson({ server, writtenAt: stats?.mtime ?? null, text });
    else if (stats && text) {
      print(text);
      aside(`Written ${ago(Date.now() - stats.mtimeMs)}.`);
    } else {
      const hasNoProcess = config.servers.some(
        ({ name, upstream }) => name === server && !("command" in upstream || "module" in upstream),
      );
      note(`${server} ${hasNoProcess ? "is not a process, so it has no" : "has written nothing to"} stderr.`);
    }
    return 0;
  },
};

/** The name as the config spells it. A server that is now broken or disabled still has its log. */
function nameIn(config: Config, wanted: string): string {
  const off = [...config.broken.map(({ name }) => name), ...config.disabled];
  const name = [...config.servers.map((server) => server.name), ...off].find(
    (each) => each.toLowerCase() === wanted.toLowerCase(),
  );
  // Narrowing to an unknown name throws the usual error, with the nearest known one.
  return name ?? narrowConfig(config, [wanted]).servers[0]?.name ?? wanted;
}
