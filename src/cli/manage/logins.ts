import { unlessConfigError } from "../../config/error.ts";
import { type JsonNode, readJsonc } from "../../config/jsonc.ts";
import { readLayout } from "../../config/layout.ts";
import type { Origin } from "../../config/origin.ts";
import { type EntryAccount, tokenFile } from "../../home/tokens.ts";
import { accountOf } from "../../upstreams/auth/oauth/account.ts";
import type { CommandInput } from "../command.ts";
import { remoteServerIn } from "./remote-server.ts";
import { knownFiles } from "./secret-uses.ts";

/** The token files of the entries with this name in all known files. */
export function knownLogins(name: string, { selection, origin }: Pick<CommandInput, "selection" | "origin">): string[] {
  return knownFiles(selection.config, origin)
    .flatMap((file) => unlessConfigError(() => readLayout(readJsonc(file)).entries) ?? [])
    .filter(({ key }) => key.toLowerCase() === name.toLowerCase())
    .map((entry) => unlessConfigError(() => accountFor(entry, origin)))
    .flatMap((account) => (account ? tokenFile(account) : []));
}

export function accountFor(node: JsonNode, origin: Origin): EntryAccount | undefined {
  const server = remoteServerIn(node);
  // Headers don't decide which login is the server's, and may lack a variable.
  return server && accountOf({ ...server, upstream: { ...server.upstream, headers: {} } }, origin);
}
