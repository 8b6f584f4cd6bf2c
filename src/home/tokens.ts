import { existsSync, readFileSync } from "node:fs";
import type { Origin } from "../config/origin.ts";
import type { HttpConfig } from "../config/types.ts";
import { digestOf } from "../text/digest.ts";
import { fingerprint } from "../text/fingerprint.ts";
import { serverFile } from "./files.ts";

/** A server that the user can be logged in to. */
export interface Account extends Identity {
  /** The config that its entry is in. */
  file: string | undefined;
  /** Tokens and client secrets are added as they become known, to be masked. */
  secrets: Set<string>;
}

/** The same, for a command that has the entry at hand. */
export interface EntryAccount extends Account {
  /** Its `config` before the variables were expanded. */
  written: HttpConfig;
}

/** All that decides which login is the server's. `config` has its variables expanded. */
interface Identity {
  name: string;
  config: HttpConfig;
  origin: Origin;
}

/** These change how the user is asked. Any other parameter may choose an account, a tenant or an audience. */
const NEUTRAL_PARAMS = ["prompt", "access_type", "display", "ui_locales"];

/**
 * The entry's own file, named for all that says whose login it is. If that is only a client or scope of its own, then
 * the file that is named for the URL alone follows, since that holds any login which has no `id`.
 */
export function tokenFiles({ name, config, origin }: Identity): [own: string, ...others: string[]] {
  const { clientId, scope, resource, params = {} } = config.oauth ?? {};
  const fileOf = (key: string): string => serverFile(origin, "tokens", name.toLowerCase(), `${key}.json`);
  const choices = Object.entries(params).filter(([key, value]) => value && !NEUTRAL_PARAMS.includes(key));
  if (resource !== undefined || choices.length > 0)
    return [fileOf(digestOf([config.url, clientId, scope, resource, choices.sort()]))];
  const byUrl = fileOf(fingerprint(config.url));
  return clientId || scope ? [fileOf(digestOf([config.url, clientId, scope])), byUrl] : [byUrl];
}

/** The file that holds the entry's login, or would hold it. */
export function tokenFile(account: Identity): string {
  const [own, byUrl] = tokenFiles(account);
  return (byUrl && !existsSync(own) && inheritedFile(account)) || own;
}

/** The file of a login with no `id`, which the entry uses while it has no file of its own. Others may use it too. */
export function inheritedFile(account: Identity): string | undefined {
  const [, byUrl] = tokenFiles(account);
  const login = byUrl && peekLogin(byUrl);
  const { clientId } = account.config.oauth ?? {};
  return login && !login.id && (!clientId || login.client?.client_id === clientId) ? byUrl : undefined;
}

/** Changes with each login and logout, but not with a refresh. */
export function loginId(account: Identity): string | undefined {
  const login = peekLogin(tokenFile(account));
  return login && !login.loggedOut ? (login.id ?? "") : undefined;
}

/** What the file holds, unchecked. */
export function peekLogin(
  file: string,
): { id?: string; client?: { client_id?: string }; accessToken?: string; loggedOut?: true } | undefined {
  try {
    return existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : undefined;
  } catch {
    // `readLogin` names the cause, if the server turns out to need a login.
    return undefined;
  }
}
