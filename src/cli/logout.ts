import { selectConfig } from "../config/select.ts";
import type { ServerConfig } from "../config/types.ts";
import { accountOf } from "../upstreams/auth/oauth/account.ts";
import { forgetLogin } from "../upstreams/auth/oauth/forget.ts";
import type { Command } from "./command.ts";

export const command: Command = {
  synopsis: "SERVER",
  about: "Deletes a server's OAuth tokens from this machine. Gateways that are running stop sending them at once.",
  arity: [1, 1],
  async run({ args: [name], json, configFile }) {
    const server = selectConfig({ config: configFile, server: name }).servers[0] as ServerConfig;
    const wasLoggedIn = await forgetLogin(accountOf(server));
    const text = wasLoggedIn ? `Logged out of ${server.name}.` : `You were not logged in to ${server.name}.`;
    console.log(json ? JSON.stringify({ server: server.name, wasLoggedIn }) : text);
    return 0;
  },
};
