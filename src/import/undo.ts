import { existsSync, readFileSync, rmSync } from "node:fs";
import { resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { editJsoncFile } from "../config/edit.ts";
import { member, plainValue, readJsonc } from "../config/jsonc.ts";
import { loadConfig } from "../config/load.ts";
import type { Origin } from "../config/origin.ts";
import { findConfig } from "../config/paths.ts";
import { readSecrets, writeSecrets } from "../config/secrets.ts";
import { fingerprint } from "../text/fingerprint.ts";
import { accountOf } from "../upstreams/auth/oauth/account.ts";
import { forgetLogin } from "../upstreams/auth/oauth/forget.ts";
import {
  type Change,
  type Document,
  documentOf,
  editedText,
  readDocument,
  type Values,
  valueAt,
} from "./files/document.ts";
import { rewriteFile } from "./files/rewrite.ts";
import { onlyOf, withOnly } from "./gateway-entry.ts";
import {
  backUp,
  type Journal,
  type Rewrite,
  readJournal,
  valueFingerprint,
  withImportLock,
  writeJournal,
} from "./journal.ts";
import { NEW_CONFIG } from "./own-config.ts";
import { entriesOf, fileProblem, findSources, isSameFile } from "./sources.ts";

export interface Undone {
  /** What was not undone because the user has changed it since. */
  notes: string[];
  problems: string[];
}

/** Puts the servers of the chosen rewrites back, newest first, and then tidies the gateway's config. */
export function undo(isChosen: (rewrite: Rewrite) => boolean, origin: Origin): Promise<Undone> {
  return withImportLock(origin, async () => {
    const journal = readJournal(origin);
    const notes = new Set<string>();
    const problems: string[] = [];
    for (const rewrite of journal.rewrites.filter(isChosen).reverse()) {
      try {
        const before = documentOf(rewrite.file, readDocument(rewrite.backup).text);
        rewriteFile(rewrite.file, (now) => {
          if (fingerprint(now.text) === rewrite.written) return before.text;
          backUp(rewrite.host, now, origin);
          return editedText(now, rewrite.section, changesBack(rewrite, before, now, notes));
        });
        const gateway = valueAt(before, [...rewrite.section, rewrite.gateway.name]) as Values | undefined;
        if (gateway && !onlyOf(gateway))
          notes.add(`The gateway in ${rewrite.file} has no --only again, and serves its whole config.`);
        journal.rewrites = journal.rewrites.filter((other) => other !== rewrite);
        writeJournal(journal, origin);
      } catch (error) {
        problems.push(fileProblem(error));
      }
    }
    await removeAdditions(journal, notes, origin);
    return { notes: [...notes], problems };
  });
}

/** What takes a rewrite back in a file that has been edited since. */
function changesBack(rewrite: Rewrite, before: Document, now: Document, notes: Set<string>): Change[] {
  const { servers, section, file, gateway } = rewrite;
  const valuesOf = (name: string): (Values | undefined)[] =>
    [before, now].map((document) => valueAt(document, [...section, name]) as Values | undefined);
  const changes = servers.flatMap(({ name }): Change[] => {
    const [was, is] = valuesOf(name);
    if (is !== undefined && !isDeepStrictEqual(is, was)) notes.add(`${file} has a newer "${name}", which is kept.`);
    return is === undefined ? [{ name, from: before }] : [];
  });

  const { name } = gateway;
  const [was, is] = valuesOf(name);
  if (valueFingerprint(is) === gateway.written) return [...changes, { name, from: before }];
  const listed = is && onlyOf(is);
  if (!listed) return changes;
  const had = (was && onlyOf(was)) ?? [];
  const left = listed.filter((each) => had.includes(each) || !servers.some(({ as }) => as === each));
  return [...changes, left.length > 0 ? { name, value: withOnly(is, left) } : { name }];
}

/** Removes each entry that no host uses any more, with its secrets and login, unless the user has edited it. */
async function removeAdditions(journal: Journal, notes: Set<string>, origin: Origin): Promise<void> {
  const inUse = usage(journal, origin);
  const secrets = readSecrets(origin);
  const secretsBefore = secrets.size;
  const released: string[] = [];
  for (const { config, name, written, secrets: names } of journal.additions) {
    if (inUse(config, name) || !existsSync(config)) continue;
    const entry = member(readJsonc(config), name);
    if (entry && valueFingerprint(plainValue(entry)) !== written)
      notes.add(`"${name}" has been edited, and so stays in ${config}.`);
    else {
      await logOut(config, name, notes, origin);
      editJsoncFile(config, [{ path: [name], value: undefined }]);
    }
    released.push(...names);
  }
  // Several configs may share the one store.
  const configs = new Set([...journal.additions.map(({ config }) => config), findConfig(undefined, origin) ?? ""]);
  const texts = [...configs].map((config) => (existsSync(config) ? readFileSync(config, "utf8") : "")).join("\n");
  for (const secret of released) if (!texts.includes(`secret:${secret}`)) secrets.delete(secret);
  // An empty config would take the toolbox away, which is served when there is none.
  for (const config of journal.created.filter(existsSync)) {
    if (readFileSync(config, "utf8").replace(/\s/g, "") === JSON.stringify(NEW_CONFIG)) rmSync(config);
  }
  if (secrets.size < secretsBefore) writeSecrets(secrets, origin);
  const additions = journal.additions.filter(({ config, name }) => inUse(config, name));
  writeJournal({ ...journal, additions, created: journal.created.filter(existsSync) }, origin);
}

/** Once the entry is gone, `logout` could no longer find its tokens. */
async function logOut(config: string, name: string, notes: Set<string>, origin: Origin): Promise<void> {
  try {
    const server = loadConfig(config, origin).servers.find((each) => each.name === name);
    if (server && "url" in server.upstream) await forgetLogin(accountOf(server, origin));
  } catch (error) {
    notes.add(`If the gateway has a login to "${name}", it is kept: ${fileProblem(error)}`);
  }
}

/** Tells whether a host still has an entry of a config: by an import, or by an `--only` that the user wrote. */
function usage({ rewrites }: Journal, origin: Origin): (config: string, name: string) => boolean {
  const entries = findSources({ hosts: [], from: undefined }, origin)
    .sources.flatMap(({ host, document }) => entriesOf(host, document.root))
    .filter(({ type }) => type === "object")
    .map((node) => plainValue(node) as Values);
  const mayRunOn = (entry: Values, config: string): boolean => {
    const words = [entry.command, entry.args].flat();
    const named = words.includes("--config") ? resolve(origin.cwd, `${words[words.indexOf("--config") + 1]}`) : "";
    return !existsSync(named) || isSameFile(named, config);
  };
  return (config, name) =>
    rewrites.some((rewrite) => rewrite.config === config && rewrite.servers.some(({ as }) => as === name)) ||
    entries.some((entry) => onlyOf(entry)?.includes(name) && mayRunOn(entry, config));
}
