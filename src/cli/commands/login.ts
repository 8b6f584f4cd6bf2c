import { ConfigError } from "../../config/error.ts";
import type { Origin } from "../../config/origin.ts";
import { selectConfig } from "../../config/select.ts";
import type { Config, ServerConfig } from "../../config/types.ts";
import type { Server } from "../../gateway/server.ts";
import { warn } from "../../serve/warn.ts";
import { counted } from "../../text/count.ts";
import { messageOf } from "../../text/message.ts";
import { type Command, USER_OPTION } from "../command.ts";
import { login } from "../login.ts";
import { print, printJson, styled } from "../terminal/output.ts";
import { withGateway } from "../with-gateway.ts";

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

/** Fetches the catalog, which shows that the server accepts the token. Another account may also have other tools. */
function fetchCatalog(config: Config, origin: Origin): Promise<{ tools: number } | { error: string }> {
  return withGateway(config, origin, async ({ servers }) => {
    const server = servers[0] as Server;
    await server.withLease((lease) => lease.borrow().catalog.refresh());
    return { tools: server.list("tools")?.length ?? 0 };
  }).catch((error) => ({ error: messageOf(error) }));
}
