import { constants } from "node:os";
import { createInterface, type Interface } from "node:readline";
import { ConfigError } from "../../config/error.ts";
import type { Origin } from "../../config/origin.ts";
import { selectConfig } from "../../config/select.ts";
import type { Config, ServerConfig } from "../../config/types.ts";
import type { Server } from "../../gateway/server.ts";
import { warn } from "../../serve/warn.ts";
import { counted } from "../../text/count.ts";
import { messageOf } from "../../text/message.ts";
import { readyToExit } from "../../time/exit.ts";
import { accountOf } from "../../upstreams/auth/oauth/account.ts";
import { authorize } from "../../upstreams/auth/oauth/authorize.ts";
import { resolveUpstream } from "../../upstreams/exec.ts";
import { type Command, USER_OPTION } from "../command.ts";
import { openBrowser } from "../terminal/browser.ts";
import { note, print, printJson, styled } from "../terminal/output.ts";
import { SIGNALS, withGateway } from "../with-gateway.ts";

export const command: Command = {
  synopsis: "SERVER",
  about:
    "Logs in to an HTTP server with OAuth, in your browser ($BROWSER, if set), and fetches its catalog.\n" +
    "Gateways that are running use the login at once, and refresh it by themselves.",
  options: {
    "no-browser": { type: "boolean", help: "Only print the address, to open it on any machine" },
    user: USER_OPTION,
    scope: { type: "string", value: "SCOPES", help: "Ask for these scopes as well, with spaces between" },
  },
  arity: [1, 1],
  async run({ args: [name], options, json, selection, origin }) {
    const config = selectConfig({ ...selection, server: name }, origin);
    const server = config.servers[0] as ServerConfig;
    if (origin.user !== undefined && server.share === "everyone")
      throw new ConfigError(`"${server.name}" is shared by everyone, so it has one login: leave out --user`);
    await login(server, origin, { browser: !options["no-browser"], scope: options.scope as string | undefined });
    if (!json) print(styled("green", `Logged in to ${server.name}.`));
    const outcome = await fetchCatalog(config, origin);
    if (json) printJson({ server: server.name, loggedIn: true, ...outcome });
    else if ("error" in outcome) warn(outcome.error);
    else print(`It has ${counted(outcome.tools, "tool")}.`);
    return "error" in outcome ? 1 : 0;
  },
};

export interface LoginOptions {
  /** False only prints the address. */
  browser?: boolean;
  /** To ask for beside the usual scopes. */
  scope?: string | undefined;
}

/** Takes the user through a login, talking on stderr. Resolves once the tokens are stored. */
export async function login(
  server: ServerConfig,
  origin: Origin,
  { browser = true, scope }: LoginOptions = {},
): Promise<void> {
  let pasted: Interface | undefined;
  // Tokens that are on their way are saved first.
  const leave = (signal: (typeof SIGNALS)[number]): void =>
    void readyToExit().then(() => process.exit(128 + constants.signals[signal]));
  for (const signal of SIGNALS) process.on(signal, leave);
  try {
    await authorize(accountOf(server, origin, await resolveUpstream(server, origin)), scope, (url, paste) => {
      note(
        `To log in to ${server.name}, ${browser ? "approve it in your browser, at" : "open this in a browser"}:\n\n${url.href}\n\n` +
          "A browser on another machine will end at a page that does not load. Paste that page's address here.",
      );
      pasted = readAddresses(paste);
      if (browser)
        openBrowser(url).catch((error) => warn(`no browser opened (${messageOf(error)}); open the address above`));
    });
  } finally {
    pasted?.close();
    // After a signal the command must not go on, so its exit is given a turn.
    await new Promise(setImmediate);
    for (const signal of SIGNALS) process.off(signal, leave);
  }
}

/** Shows that the server takes the token. Another account may also have other tools. */
function fetchCatalog(config: Config, origin: Origin): Promise<{ tools: number } | { error: string }> {
  return withGateway(config, origin, async ({ servers }) => {
    const server = servers[0] as Server;
    await server.withLease((lease) => lease.borrow().catalog.refresh());
    return { tools: server.list("tools")?.length ?? 0 };
  }).catch((error) => ({ error: messageOf(error) }));
}

function readAddresses(paste: (address: string) => boolean): Interface {
  // With an output, a terminal is read raw; macOS would otherwise cut a line at 1,024 characters.
  const output = process.stdin.isTTY ? process.stderr : undefined;
  return createInterface({ input: process.stdin, output })
    .on("SIGINT", () => process.kill(process.pid, "SIGINT"))
    .on("line", (line) => {
      if (line.trim() && !paste(line))
        warn("that address is not this login's; paste all of it, with its code and state");
    });
}
