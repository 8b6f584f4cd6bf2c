import { CatalogStore } from "../../cache/catalog-store.ts";
import { unlessConfigError } from "../../config/error.ts";
import { readJsonc } from "../../config/jsonc.ts";
import { readLayout } from "../../config/layout.ts";
import type { Origin } from "../../config/origin.ts";
import { narrowConfig, type Selection, selectConfig } from "../../config/select.ts";
import type { ServerConfig } from "../../config/types.ts";
import { StoredCatalogs } from "../../pool/catalog/stored.ts";
import { accountOf } from "../../upstreams/auth/oauth/account.ts";
import { forgetLogin } from "../../upstreams/auth/oauth/forget.ts";
import { resolveUpstream } from "../../upstreams/exec.ts";
import { launchOf, NO_OFFER } from "../../upstreams/launch.ts";
import { type Command, USER_OPTION } from "../command.ts";
import { knownLogins } from "../manage/logins.ts";
import { remoteServerIn } from "../manage/remote-server.ts";
import { print, printJson } from "../terminal/output.ts";

export const command: Command = {
  synopsis: "SERVER",
  about: "Deletes a server's OAuth tokens from this machine. Gateways that are running stop sending them at once.",
  options: { user: USER_OPTION },
  arity: [1, 1],
  async run({ args: [name], json, selection, origin }) {
    const server = serverNamed(name ?? "", selection, origin);
    const account = accountOf(server, origin, await resolveUpstream(server, origin));
    // Its catalogs show what the account can see.
    new StoredCatalogs(new CatalogStore(), launchOf(server, origin, NO_OFFER)).removeAll();
    // A damaged record of imports must not keep anyone logged in.
    const shared = unlessConfigError(() => knownLogins(server.name, { selection, origin })) ?? [];
    const wasLoggedIn = await forgetLogin(account, shared, "logout");
    if (json) printJson({ server: server.name, wasLoggedIn });
    else print(wasLoggedIn ? `Logged out of ${server.name}.` : `You were not logged in to ${server.name}.`);
    return 0;
  },
};

/** A disabled entry keeps its login, so it can be logged out of too. */
function serverNamed(name: string, selection: Selection, origin: Origin): ServerConfig {
  const config = selectConfig({ ...selection, server: undefined, only: undefined }, origin);
  const isNamed = (key: string): boolean => key.toLowerCase() === name.toLowerCase();
  const isDisabled = config.disabled.some(isNamed) && !config.servers.some((server) => isNamed(server.name));
  const entries = isDisabled && config.file ? readLayout(readJsonc(config.file)).entries : [];
  const [disabled] = entries.flatMap((entry) => (isNamed(entry.key) && remoteServerIn(entry)) || []);
  return disabled ?? (narrowConfig(config, [name]).servers[0] as ServerConfig);
}
