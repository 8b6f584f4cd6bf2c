import { isDeepStrictEqual } from "node:util";
import { type Edit, editJsoncFile } from "../config/edit.ts";
import { ConfigError } from "../config/error.ts";
import { plainValue } from "../config/jsonc.ts";
import { writeSecrets } from "../config/secrets.ts";
import { newEntry, plannedEntries, RULE_KEYS } from "./entries.ts";
import { readOrEmpty } from "./files/document.ts";
import { SettingsEditor } from "./files/settings.ts";
import { entryFingerprint, type Journal, writeJournal } from "./journal.ts";
import { NEW_CONFIG, readOwnConfig, TOOLBOX } from "./own-config.ts";
import type { Plan } from "./plan.ts";
import { type ProfileSetting, profileSettings } from "./profiles.ts";
import { secretNamesIn } from "./secrets.ts";
import type { Entry } from "./translate.ts";

/** Adds a plan's entries and profiles to the config in one step, after the journal and the secrets. */
export function writeConfig(plan: Plan, journal: Journal): void {
  const { origin, hosts } = plan;
  const { file, exists, document, secrets } = readOwnConfig(plan.config.file, origin);
  if (!isDeepStrictEqual(plainValue(document.root), plainValue(plan.config.document.root))) {
    throw new ConfigError(`${file} has changed since the plan was made, so nothing was imported; try again`);
  }
  const editor = new SettingsEditor(document);
  const untouched = journal.additions.filter(
    ({ config, name, written }) => config === file && written === entryFingerprint(editor.get([name])),
  );
  const addSetting = ({ owner, ...setting }: ProfileSetting): void => {
    for (const added of editor.add(setting)) {
      // These containers hold the settings of several profiles, so no single profile owns them.
      const isCommon = added.item === undefined && /^\$?profiles$/.test(added.path.at(-1) ?? "");
      journal.profileSettings.push({ ...added, config: file, owner: isCommon ? undefined : owner });
    }
  };
  // The secrets that the user stored are never an import's to delete.
  const imported = journal.additions.flatMap((each) => each.secrets);
  const users = [...secrets.keys()].filter((name) => !imported.includes(name));
  const add = (name: string, value: unknown): void => {
    editor.set([name], value);
    const from = hosts.find(({ moves }) => moves.some(({ as }) => as === name))?.document.file;
    const names = secretNamesIn(JSON.stringify(value)).filter((each) => !users.includes(each));
    journal.additions.push({ config: file, name, written: entryFingerprint(value), secrets: names, from });
  };

  const settings = profileSettings(plan);
  if (!exists) {
    journal.created.push(file);
    for (const [key, value] of Object.entries(NEW_CONFIG)) editor.set([key], value);
  }
  addSetting({ path: ["$profiles"], value: {} });
  if (!exists && hosts.some(({ gateway }) => gateway)) add(TOOLBOX.name, TOOLBOX.entry);
  const secretsBefore = secrets.size;
  for (const [name, entry] of plannedEntries(plan)) {
    const existing = plan.existing.get(name);
    if (existing) for (const { path, value } of sharingEdits(name, existing, entry)) editor.set(path, value);
    else add(name, newEntry(name, entry, secrets, secretNamesIn(document.text)));
  }
  for (const setting of settings) addSetting(setting);
  writeJournal(journal, origin);
  if (secrets.size > secretsBefore) writeSecrets(secrets, origin);
  editJsoncFile(file, editor.edits);
  // An entry that another host has only joined must not look like one that the user has edited.
  for (const addition of untouched) addition.written = entryFingerprint(editor.get([addition.name]));
  writeJournal(journal, origin);
}

/** Takes servers that stay in their host after all out of its profile again, or it would have them twice. */
export function leaveProfile(servers: string[], profile: string, { config }: Plan, journal: Journal): void {
  const editor = new SettingsEditor(readOrEmpty(config.file));
  for (const setting of journal.profileSettings) {
    const [server = "", key] = setting.path;
    const isOurs = setting.config === config.file && setting.owner === profile;
    if (isOurs && key === "profiles" && setting.item !== undefined && servers.includes(server)) editor.remove(setting);
  }
  editJsoncFile(config.file, editor.edits);
}

/** Only the keys in which hosts that share an entry may differ, so that the rest stays as the user wrote it. */
function sharingEdits(name: string, before: Entry, after: Entry): Edit[] {
  const keys = (entry: Entry): Edit[] => [
    ...(["startTimeoutMs", "callTimeoutMs", ...RULE_KEYS] as const).map((key) => ({
      path: [name, key],
      value: entry[key],
    })),
    {
      path: [name, "upstream", "inheritEnv"],
      value: "command" in entry.upstream ? entry.upstream.inheritEnv : undefined,
    },
  ];
  return keys(after).filter((edit, index) => !isDeepStrictEqual(edit, keys(before)[index]));
}
