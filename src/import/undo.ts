import { existsSync, readFileSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { unlessConfigError } from "../config/error.ts";
import type { Origin } from "../config/origin.ts";
import { remove } from "../disk/busy.ts";
import { fingerprint } from "../text/fingerprint.ts";
import { cleanUpConfigs } from "./clean-up.ts";
import {
  type Change,
  childrenAt,
  type Document,
  documentOf,
  editedText,
  nodeAt,
  readDocument,
  readOrEmpty,
  type Values,
  valueAt,
} from "./files/document.ts";
import { rewriteFile } from "./files/rewrite.ts";
import { SettingsEditor } from "./files/settings.ts";
import { onlyOf, profileOf, withOnly, withProfile } from "./gateway-options.ts";
import {
  changesOf,
  type FileChange,
  type Journal,
  type Rewrite,
  type RuleChange,
  readJournal,
  removeBackups,
  valueFingerprint,
  withImportLock,
  writeJournal,
} from "./journal.ts";
import { fileProblem } from "./sources.ts";

export interface Undone {
  /** What was not undone because the user has changed it since. */
  notes: string[];
  problems: string[];
}

/** Puts the servers and rules of the chosen rewrites back, newest first, and then tidies the gateway's config. */
export function undo(isChosen: (rewrite: Rewrite) => boolean, origin: Origin): Promise<Undone> {
  return withImportLock(origin, async () => {
    const journal = readJournal(origin);
    const notes = new Set<string>();
    const problems: string[] = [];
    const undone: Rewrite[] = [];
    for (const rewrite of journal.rewrites.filter(isChosen).reverse()) {
      try {
        for (const change of rewrite.rules?.toReversed() ?? []) restore(change, (now) => rulesBack(change, now));
        restore(rewrite, (now, before) =>
          editedText(now, rewrite.section, changesBack(rewrite, before, now, journal, notes)),
        );
        journal.rewrites = journal.rewrites.filter((other) => other !== rewrite);
        writeJournal(journal, origin);
        undone.push(rewrite);
        removeBackups(changesOf(rewrite), journal);
      } catch (error) {
        problems.push(fileProblem(error));
      }
    }
    for (const rewrite of undone) noteConsequences(rewrite, journal, notes);
    await cleanUpConfigs(journal, undone, notes, origin);
    return { notes: [...notes], problems };
  });
}

/** Gives a file back byte for byte if nothing else has changed it, and otherwise as `merge` says. */
function restore(
  { file, backup, written, isNew }: FileChange,
  merge: (now: Document, before: Document) => string,
): void {
  const before = documentOf(file, readDocument(backup).text);
  rewriteFile(file, (now) => (fingerprint(now.text) === written ? before.text : merge(now, before)));
  if (isNew && existsSync(file) && readFileSync(file, "utf8") === "") remove(file);
}

function rulesBack({ added, removed }: RuleChange, now: Document): string {
  const editor = new SettingsEditor(now);
  for (const setting of added.toReversed()) editor.remove(setting);
  // A user who has emptied the file wants no rule back.
  if (now.text !== "") for (const setting of removed) editor.add(setting);
  return editor.text;
}

/** What takes a rewrite back in a file that has been edited since. */
function changesBack(
  rewrite: Rewrite,
  before: Document,
  now: Document,
  journal: Journal,
  notes: Set<string>,
): Change[] {
  const { servers, section, file, gateway, profile } = rewrite;
  const valuesOf = (name: string): (Values | undefined)[] =>
    [before, now].map((document) => valueAt(document, [...section, name]) as Values | undefined);
  const changes = servers.flatMap(({ name }): Change[] => {
    const [was, is] = valuesOf(name);
    if (is !== undefined && !isDeepStrictEqual(is, was)) notes.add(`${file} has a newer "${name}", which is kept.`);
    return is === undefined ? [{ name, from: before }] : [];
  });

  const { name } = gateway;
  const [was, is] = valuesOf(name);
  if (!is) return changes;
  if (valueFingerprint(is) === gateway.written) return [...changes, { name, from: before }];
  const had = was && onlyOf(was);
  const left = onlyOf(is)?.filter((each) => had?.includes(each) || !servers.some(({ as }) => as === each));
  if (left?.length === 0) return [...changes, { name }];
  if (profile === undefined || profileOf(is) !== profile)
    return left ? [...changes, { name, value: withOnly(is, left) }] : changes;
  if (was) return [...changes, { name, value: withOnly(withProfile(is, profileOf(was)), left ?? had) }];
  return [...changes, left || hasOwnServers(rewrite, journal) ? { name, value: withOnly(is, left) } : { name }];
}

/** Whether the user has put a server in a rewrite's profile. */
function hasOwnServers({ config, profile }: Rewrite, { profileSettings }: Journal): boolean {
  return readOrEmpty(config).root.children.some(
    (entry) =>
      childrenAt(entry, "profiles").some(({ text }) => text === profile) &&
      !profileSettings.some((each) => each.config === config && each.path[0] === entry.key && each.item === profile),
  );
}

function noteConsequences(
  { host, file, config, section, gateway, servers }: Rewrite,
  { rewrites }: Journal,
  notes: Set<string>,
): void {
  // VS Code saves its choice of tools whole, and so drops that of a server which it lacks at the time.
  const root = host === "vscode" ? unlessConfigError(() => readOrEmpty(config).root) : undefined;
  for (const { name } of servers.filter(({ as }) => nodeAt(root, [as, "allow"])))
    notes.add(`If you have picked tools in VS Code since the import, switch off those of "${name}" there again.`);
  if (!rewrites.some((other) => other.config === config)) return;
  const entry = valueAt(readOrEmpty(file), [...section, gateway.name]) as Values | undefined;
  if (entry && !onlyOf(entry) && !profileOf(entry))
    notes.add(`The gateway in ${file} has no --profile again, and serves its whole config.`);
  if (!entry && host === "omp") notes.add("omp has no gateway of its own now, and sees at most one other host's.");
}
