import { unlessConfigError } from "../../config/error.ts";
import { namesIn } from "../../config/names.ts";
import type { Origin } from "../../config/origin.ts";
import { narrowConfig, selectConfig } from "../../config/select.ts";
import type { Config } from "../../config/types.ts";
import { entryId } from "../../home/files.ts";
import { type LogOwner, readLog } from "../../home/logs.ts";
import { ago } from "../../meta/status.ts";
import { launchOf, NO_OFFER } from "../../upstreams/launch.ts";
import { type Command, USER_OPTION } from "../command.ts";
import { aside, note, print, printJson } from "../terminal/output.ts";

export const command: Command = {
  synopsis: "SERVER",
  about:
    "Prints the end of what a server last wrote to stderr, in this folder or else in any, with its secrets masked.",
  options: { user: USER_OPTION },
  arity: [1, 1],
  async run({ args: [wanted = ""], selection, json, origin }) {
    const config = selectConfig(selection, origin);
    const server = nameIn(config, wanted);
    // Secrets were masked before it was saved.
    const log = readLog(origin, server, ownerOf(config, server, origin));
    if (json) printJson({ server, writtenAt: log?.writtenAt ?? null, text: log?.text ?? "" });
    else if (log?.text) {
      print(log.text);
      aside(
        `Written ${ago(Date.now() - log.writtenAt.getTime())}${log.isOwn ? "" : ", from another folder, environment or version of the entry"}.`,
      );
    } else {
      const hasNoProcess = config.servers.some(
        ({ name, upstream }) => name === server && !("command" in upstream || "module" in upstream),
      );
      note(`${server} ${hasNoProcess ? "is not a process, so it has no" : "has written nothing to"} stderr.`);
    }
    return 0;
  },
};

function ownerOf({ servers, file }: Config, name: string, origin: Origin): LogOwner {
  const server = servers.find((each) => each.name === name);
  // A variable that the server's host has may be missing in this terminal.
  const launch = server && unlessConfigError(() => launchOf(server, origin, NO_OFFER));
  return launch ?? { entry: entryId({ file, name }, origin) };
}

/** The name as the config spells it. A server that is now broken or disabled still has its log. */
function nameIn(config: Config, wanted: string): string {
  const name = namesIn(config).find((each) => each.toLowerCase() === wanted.toLowerCase());
  // Narrowing to an unknown name throws the usual error, with the nearest known one.
  return name ?? narrowConfig(config, [wanted]).servers[0]?.name ?? wanted;
}
