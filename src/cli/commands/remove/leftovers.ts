import { type JsonNode, LocatedError } from "../../../config/jsonc.ts";
import type { Origin } from "../../../config/origin.ts";
import { readSecrets, writeSecrets } from "../../../config/secrets.ts";
import { SEPARATOR } from "../../../gateway/names.ts";
import { readJournal } from "../../../import/journal.ts";
import { hostSpelling } from "../../../import/rules/rule.ts";
import { messageOf } from "../../../text/message.ts";
import { forgetLogin } from "../../../upstreams/auth/oauth/forget.ts";
import type { CommandInput } from "../../command.ts";
import { forgetAdded, readAdded } from "../../manage/added.ts";
import type { EntryFile } from "../../manage/entry-file.ts";
import { accountFor, knownLogins } from "../../manage/logins.ts";
import { secretsInUse } from "../../manage/secret-uses.ts";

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
  try {
    const account = accountFor(entry, input.origin);
    if (!account) return false;
    return await forgetLogin(account, knownLogins(entry.key, input), "remove");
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
