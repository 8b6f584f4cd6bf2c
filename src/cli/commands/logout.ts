import { CatalogStore } from "../../cache/catalog-store.ts";
import { selectConfig } from "../../config/select.ts";
import type { ServerConfig } from "../../config/types.ts";
import { StoredCatalogs } from "../../pool/catalog/stored.ts";
import { accountOf } from "../../upstreams/auth/oauth/account.ts";
import { forgetLogin } from "../../upstreams/auth/oauth/forget.ts";
import { resolveUpstream } from "../../upstreams/exec.ts";
import { launchOf, NO_OFFER } from "../../upstreams/launch.ts";
import { type Command, USER_OPTION } from "../command.ts";
import { print, printJson } from "../terminal/output.ts";

export const command: Command = {
  synopsis: "SERVER",
  about: "Deletes a server's OAuth tokens from this machine. Gateways that are running stop sending them at once.",
  options: { user: USER_OPTION },
  arity: [1, 1],
  async run({ args: [name], json, selection, origin }) {
    const server = selectConfig({ ...selection, server: name }, origin).servers[0] as ServerConfig;
    const account = accountOf(server, origin, await resolveUpstream(server, origin));
    // Its catalogs show what the account can see.
    new StoredCatalogs(new CatalogStore(), launchOf(server, origin, NO_OFFER)).removeAll();
    const wasLoggedIn = await forgetLogin(account);
    if (json) printJson({ server: server.name, wasLoggedIn });
    else print(wasLoggedIn ? `Logged out of ${server.name}.` : `You were not logged in to ${server.name}.`);
    return 0;
  },
};
