import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { editJsoncFile } from "../config/edit.ts";
import { type JsonNode, plainValue } from "../config/jsonc.ts";
import { loadConfig } from "../config/load.ts";
import type { Origin } from "../config/origin.ts";
import { findConfig } from "../config/paths.ts";
import { readSecrets, secretsFile, writeSecrets } from "../config/secrets.ts";
import type { ServerConfig } from "../config/types.ts";
import { remove } from "../disk/busy.ts";
import { accountOf } from "../upstreams/auth/oauth/account.ts";
import { forgetLogin } from "../upstreams/auth/oauth/forget.ts";
import { readOrEmpty, type Values } from "./files/document.ts";
import { SettingsEditor } from "./files/settings.ts";
import { onlyOf, profileOf } from "./gateway-options.ts";
import { entryFingerprint, type Journal, type Rewrite, writeJournal } from "./journal.ts";
import { NEW_CONFIG } from "./own-config.ts";
import { secretNamesIn } from "./secrets.ts";
import { entriesOf, fileProblem, findSources, isSameFile } from "./sources.ts";

/** Takes out of the configs what imports put there and no host uses any more, unless the user has edited it. */
export async function cleanUpConfigs(
  journal: Journal,
  undone: Rewrite[],
  notes: Set<string>,
  origin: Origin,
): Promise<void> {
  const { additions, profileSettings } = journal;
  const { sources } = findSources({ hosts: [], from: undefined }, origin, [...undone, ...journal.rewrites]);
  const hostEntries = sources.flatMap(({ host, document }) => entriesOf(host, document.root));
  const configs = new Set([...additions, ...profileSettings].map(({ config }) => config));
  for (const config of configs) {
    const gateways = hostEntries.filter((node) => node.type === "object" && mayRunOn(node, config, origin));
    await cleanUpConfig(config, gateways, journal, undone, notes, origin);
  }
  // Several configs may share the one store.
  const texts = [...configs, findConfig(undefined, origin) ?? ""].map((config) => readOrEmpty(config).text);
  const needed = secretNamesIn(texts.join("\n"));
  const released = additions.filter((each) => !journal.additions.includes(each));
  // If an import was cut short, the journal has no rewrite for the file that a server came from.
  const unlisted = released.flatMap(({ from }) =>
    from && !sources.some(({ document }) => document.file === from) ? readOrEmpty(from).root : [],
  );
  const names = released.flatMap(({ secrets }) => secrets).filter((name) => !needed.includes(name));
  removeSecrets(names, [...hostEntries, ...unlisted], notes, origin);
  // An empty config would take the toolbox away, which is served when there is none.
  for (const config of new Set(journal.created)) {
    if (readOrEmpty(config).text.replace(/\s/g, "") === JSON.stringify(NEW_CONFIG)) remove(config);
  }
  writeJournal({ ...journal, created: journal.created.filter(existsSync) }, origin);
}

async function cleanUpConfig(
  config: string,
  gateways: JsonNode[],
  journal: Journal,
  undone: Rewrite[],
  notes: Set<string>,
  origin: Origin,
): Promise<void> {
  const editor = new SettingsEditor(readOrEmpty(config));
  const rewrites = journal.rewrites.filter((rewrite) => rewrite.config === config);
  const profilesOf = (nodes: JsonNode[]): (string | undefined)[] =>
    nodes.map((node) => profileOf(plainValue(node) as Values));
  const others = gateways.filter((node) => !undone.some(({ file }) => file === node.file));
  const inUse = [...rewrites.map(({ profile }) => profile), ...profilesOf(others)];
  const settings = journal.profileSettings.filter((each) => each.config === config);
  const isGone = (profile: string | undefined): boolean =>
    profile !== undefined && !inUse.includes(profile) && settings.some(({ owner }) => owner === profile);
  const isLast = rewrites.length === 0 && settings.every(({ owner }) => owner === undefined || isGone(owner));
  const released = settings.filter(
    ({ owner, path, item }) => isLast || isGone(owner) || (path.at(-1) === "profiles" && isGone(item)),
  );
  for (const setting of released) if (setting.item !== undefined) editor.remove(setting);

  const profilesOfEntry = (name: string): unknown[] => [editor.get([name, "profiles"]) ?? []].flat();
  const isServed = (name: string): boolean =>
    rewrites.some(({ servers }) => servers.some(({ as }) => as === name)) ||
    gateways.some((node) => onlyOf(plainValue(node) as Values)?.includes(name)) ||
    profilesOfEntry(name).length > 0;
  const unused = journal.additions.filter((each) => each.config === config && !isServed(each.name));
  const removed: string[] = [];
  for (const name of new Set(unused.map((each) => each.name))) {
    const entry = editor.get([name]);
    if (entry === undefined) continue;
    if (unused.some((each) => each.name === name && each.written === entryFingerprint(entry))) {
      removed.push(name);
      editor.set([name], undefined);
    } else notes.add(`"${name}" has been edited, and so stays in ${config}.`);
  }
  await logOut(config, removed, notes, origin);

  const named = [...profilesOf(gateways), ...Object.keys(editor.get([]) as Values).flatMap(profilesOfEntry)];
  for (const setting of released.toReversed()) {
    const [top, profile, key] = setting.path;
    const isNeeded = top === "$profiles" && profile !== undefined && key === undefined && named.includes(profile);
    if (setting.item === undefined && !isNeeded) editor.remove(setting);
  }
  editJsoncFile(config, editor.edits);
  journal.profileSettings = journal.profileSettings.filter((each) => !released.includes(each));
  journal.additions = journal.additions.filter((each) => !unused.includes(each));
}

/** A secret is deleted only if a host has its value again. One that was changed since the import has no other copy. */
function removeSecrets(names: string[], hostEntries: JsonNode[], notes: Set<string>, origin: Origin): void {
  const secrets = readSecrets(origin);
  const count = secrets.size;
  const holds = (node: JsonNode, value: string): boolean =>
    node.text.includes(value) || node.children.some((child) => holds(child, value));
  for (const name of names) {
    const value = secrets.get(name);
    if (value === undefined) continue;
    if (hostEntries.some((node) => holds(node, value))) secrets.delete(name);
    else notes.add(`The secret ${name} stays in ${secretsFile(origin)}, since no host has its present value.`);
  }
  if (secrets.size < count) writeSecrets(secrets, origin);
}

/** Once the entry is gone, `logout` could no longer find its tokens. */
async function logOut(config: string, names: string[], notes: Set<string>, origin: Origin): Promise<void> {
  let servers: ServerConfig[] | undefined;
  for (const name of names) {
    try {
      servers ??= loadConfig(config, origin).servers;
      const server = servers.find((each) => each.name === name);
      if (server && "url" in server.upstream && !server.upstream.credentialId)
        await forgetLogin(accountOf(server, origin), [], "remove");
    } catch (error) {
      notes.add(`If the gateway has a login to "${name}", it is kept: ${fileProblem(error)}`);
    }
  }
}

/** False only for an entry that names another config, or that is plainly another program. */
function mayRunOn(node: JsonNode, config: string, origin: Origin): boolean {
  const { command, args } = plainValue(node) as Values;
  const words = [command, args].flat();
  const named = words.includes("--config") ? resolve(origin.cwd, `${words[words.indexOf("--config") + 1]}`) : "";
  return existsSync(named) ? isSameFile(named, config) : /facade/i.test(words.join(" "));
}
