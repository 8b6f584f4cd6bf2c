import { ConfigError } from "../../../config/error.ts";
import { FACADE } from "../../../config/names.ts";
import { isProjectServerName, readProjectFile, wideningOf } from "../../../config/project/file.ts";
import { projectRoot } from "../../../config/project/root.ts";
import { Trust } from "../../../config/project/trust.ts";
import { readSecrets, writeSecrets } from "../../../config/secrets.ts";
import { newEntry } from "../../../import/entries.ts";
import { plainName } from "../../../import/names.ts";
import { secretNamesIn } from "../../../import/secrets.ts";
import { isSlipOf } from "../../../text/nearest.ts";
import { type CommandInput, UsageError } from "../../command.ts";
import { readAdded, writeAdded } from "../../manage/added.ts";
import type { EntryFile } from "../../manage/entry-file.ts";
import { secretsInUse } from "../../manage/secret-uses.ts";
import type { NamedDraft } from "./request.ts";

/** The config gives these a meaning of their own. */
const RESERVED = [FACADE, "mcpservers", "__proto__"];

/** Throws unless all of the servers can be added to the file as it is. `declared` are the user's profiles. */
export function checkDrafts(drafts: NamedDraft[], file: EntryFile, declared: string[]): void {
  for (const [at, { name, entry }] of drafts.entries()) {
    if (RESERVED.includes(name.toLowerCase())) throw new UsageError(`the name "${name}" is reserved; choose another`);
    if (file.isProject ? !isProjectServerName(name) : name === "" || plainName(name) !== name)
      throw new UsageError('a server\'s name takes up to 64 letters, digits, ".", "_" and "-"');
    if (drafts.slice(0, at).some((other) => other.name.toLowerCase() === name.toLowerCase()))
      throw new ConfigError(`the snippet has two servers named "${name}"`);
    if (file.named(name).length > 0)
      throw new ConfigError(`${file.path} already has "${name}". Choose another name, or remove that entry first.`);
    for (const profile of entry.profiles?.filter((each) => !declared.includes(each)) ?? []) {
      const meant = declared.find((each) => isSlipOf(profile, each));
      if (meant) throw new UsageError(`there is no profile "${profile}"; did you mean "${meant}"?`);
      if (file.isProject) throw new UsageError(`your config has no profile "${profile}", and a project declares none`);
    }
  }
}

/** Stores the secrets and then the entries, and returns each entry's secrets. To be called under the edit lock. */
export function saveDrafts(drafts: NamedDraft[], file: EntryFile, { selection, origin }: CommandInput): string[][] {
  const [before, added] = [readSecrets(origin), readAdded(origin)];
  const store = new Map(before);
  const reserved = [...secretsInUse(selection.config, origin), ...secretNamesIn(JSON.stringify(drafts))];
  const secrets = drafts.map(({ name, entry, secrets: known }) => {
    const written = newEntry(name, entry, store, reserved, known);
    for (const profile of file.isProject ? [] : (entry.profiles ?? []))
      if (!file.profiles.includes(profile)) file.set(["$profiles", profile], {});
    file.set([name], file.layout.defaults.disabled ? { disabled: false, ...written } : written);
    return [...new Set(secretNamesIn(JSON.stringify(written)))];
  });
  const made = [...store.keys()].filter((name) => !before.has(name));
  writeAdded({ secrets: [...added.secrets, ...made], files: [...added.files, file.path] }, origin);
  let hasStored = false;
  try {
    if (made.length > 0) writeSecrets(store, origin);
    hasStored = made.length > 0;
    file.save();
  } catch (error) {
    if (hasStored) writeSecrets(before, origin);
    writeAdded(added, origin);
    throw error;
  }
  // The user has typed these entries, but not the settings that they would take from the project's `$defaults`.
  if (file.isProject && Object.keys(wideningOf(file.layout.defaults)).length === 0) {
    const { proposals } = readProjectFile(file.root);
    new Trust(projectRoot(origin), origin).grant(drafts.flatMap(({ name }) => proposals.get(name) ?? []));
  }
  return secrets;
}
