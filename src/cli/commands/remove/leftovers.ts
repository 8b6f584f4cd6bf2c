import { unlessConfigError } from "../../../config/error.ts";
import { type JsonNode, LocatedError, readJsonc } from "../../../config/jsonc.ts";
import { readLayout } from "../../../config/layout.ts";
import type { Origin } from "../../../config/origin.ts";
import { readSecrets, writeSecrets } from "../../../config/secrets.ts";
import { SEPARATOR } from "../../../gateway/names.ts";
import { type EntryAccount, tokenFile } from "../../../home/tokens.ts";
import { readJournal } from "../../../import/journal.ts";
import { hostSpelling } from "../../../import/rules/rule.ts";
import { messageOf } from "../../../text/message.ts";
import { accountOf } from "../../../upstreams/auth/oauth/account.ts";
import { forgetLogin } from "../../../upstreams/auth/oauth/forget.ts";
import type { CommandInput } from "../../command.ts";
import { forgetAdded, readAdded } from "../../manage/added.ts";
import type { EntryFile } from "../../manage/entry-file.ts";
import { remoteServerIn } from "../../manage/remote-server.ts";
import { knownFiles, secretsInUse } from "../../manage/secret-uses.ts";

/** Takes a removed server's tools out of the profiles. A rule that the user wrote may guard a project's namesake, and stays. */
export function removeRules(name: string, file: EntryFile, notes: string[], origin: Origin): string[] {
  const isAbout = (glob: string, server: string): boolean =>
    [server, hostSpelling(server)].some((each) => glob.toLowerCase().startsWith(each.toLowerCase() + SEPARATOR));
  const isOrphan = (glob: string): boolean =>
    isAbout(glob, name) && !file.layout.entries.some(({ key }) => isAbout(glob, key));
  const imported = readJournal(origin).profileSettings.filter(({ config }) => config === file.path);
  const removed: string[] = [];
  // A project's profiles are about the user's servers too.
  for (const profile of file.isProject ? [] : (file.layout.profiles?.children ?? [])) {
    for (const list of profile.children) {
      const path = ["$profiles", profile.key, list.key];
      for (const { key, text } of list.children.filter((each) => isOrphan(each.text)).reverse()) {
        if (list.key === "used" || imported.some((each) => each.item === text && `${each.path}` === `${path}`)) {
          file.set([...path, Number(key)], undefined);
          removed.unshift(text);
        } else notes.push(`Your rule "${text}" stays in "${list.key}" of profile "${profile.key}".`);
      }
    }
  }
  return removed;
}

/** Says whether a login was deleted. An entry of the same name and address in another file has the same one. */
export async function removeLogin(entry: JsonNode, notes: string[], input: CommandInput): Promise<boolean> {
  const { selection, origin } = input;
  try {
    const account = accountFor(entry, origin);
    if (!account) return false;
    const shared = knownFiles(selection.config, origin)
      .flatMap((file) => unlessConfigError(() => readLayout(readJsonc(file)).entries) ?? [])
      .filter(({ key }) => key.toLowerCase() === entry.key.toLowerCase())
      .map((other) => unlessConfigError(() => accountFor(other, origin)))
      .flatMap((other) => (other ? tokenFile(other) : []));
    return await forgetLogin(account, shared);
  } catch (error) {
    if (!(error instanceof LocatedError)) notes.push(`If it had a login, that is kept: ${messageOf(error)}`);
    return false;
  }
}

/** Deletes those of the secrets that `add` or `import` stored and that no known file refers to. */
export function removeSecrets(names: string[], notes: string[], { selection, origin }: CommandInput): string[] {
  if (names.length === 0) return [];
  const store = readSecrets(origin);
  const inUse = secretsInUse(selection.config, origin);
  const made = [...readAdded(origin).secrets, ...readJournal(origin).additions.flatMap(({ secrets }) => secrets)];
  const unused = [...new Set(names)].filter((name) => store.has(name) && !inUse.includes(name));
  const removed = unused.filter((name) => made.includes(name));
  for (const name of unused) {
    if (removed.includes(name)) store.delete(name);
    else notes.push(`The secret ${name}, which you stored, is kept. To delete it: mcp-facade secret remove ${name}`);
  }
  if (removed.length > 0) writeSecrets(store, origin);
  forgetAdded(removed, origin);
  return removed;
}

function accountFor(node: JsonNode, origin: Origin): EntryAccount | undefined {
  const server = remoteServerIn(node);
  // Headers don't decide which login is the server's, and may lack a variable.
  return server && accountOf({ ...server, upstream: { ...server.upstream, headers: {} } }, origin);
}
