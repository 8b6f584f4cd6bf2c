import { isDeepStrictEqual } from "node:util";
import { type Edit, editJsoncFile } from "../config/edit.ts";
import { ConfigError } from "../config/error.ts";
import { type JsonNode, plainValue } from "../config/jsonc.ts";
import { FACADE } from "../config/layout.ts";
import { writeSecrets } from "../config/secrets.ts";
import { fingerprint } from "../text/fingerprint.ts";
import { type Document, editedText } from "./files/document.ts";
import { rewriteFile } from "./files/rewrite.ts";
import { newGatewayEntry, onlyOf, withOnly, withRequirements } from "./gateway-entry.ts";
import { backUp, type Journal, readJournal, valueFingerprint, withImportLock, writeJournal } from "./journal.ts";
import { NEW_CONFIG, readOwnConfig, TOOLBOX } from "./own-config.ts";
import { type HostPlan, holdBack, type Plan, plannedEntries } from "./plan.ts";
import { extractSecrets } from "./secrets.ts";
import { fileProblem } from "./sources.ts";
import { type Survey, surveySource } from "./survey.ts";
import type { Entry } from "./translate.ts";

const WIDENED = ["startTimeoutMs", "callTimeoutMs", "deny", "confirm"] as const;

/** Writes the secrets, the config and then the hosts' files, so that an interruption loses no server. */
export async function applyPlan(plan: Plan): Promise<void> {
  if (plannedEntries(plan).size === 0) return;
  await withImportLock(plan.origin, () => {
    const journal = readJournal(plan.origin);
    addEntries(plan, journal);
    for (const host of plan.hosts.filter((each) => each.moves.length > 0 || needsOnlyFlag(each, plan))) {
      try {
        const earlier = [...journal.rewrites];
        rewriteFile(host.document.file, (document) => {
          journal.rewrites = [...earlier];
          if (document.text !== host.document.text) resurvey(host, document, plan);
          return rewriteHost(host, plan, journal);
        });
      } catch (error) {
        plan.problems.push(fileProblem(error));
        holdBack([host], () => "its host's file could not be rewritten");
      }
    }
  });
}

/** A gateway with no `--only` would gain every server that is added to its config. */
export function needsOnlyFlag({ gateway }: HostPlan, plan: Plan): boolean {
  return (
    gateway !== undefined &&
    !onlyOf(gateway.entry) &&
    [...plannedEntries(plan).keys()].some((name) => !plan.existing.has(name))
  );
}

function addEntries(plan: Plan, journal: Journal): void {
  const { origin } = plan;
  const { file, exists, entries, secrets } = readOwnConfig(plan.config.file, origin);
  const contents = (nodes: JsonNode[]): unknown => nodes.map((node) => [node.key, plainValue(node)]);
  if (!isDeepStrictEqual(contents(entries), contents(plan.config.entries))) {
    throw new ConfigError(`${file} has changed since the plan was made, so nothing was imported; try again`);
  }
  const edits: Edit[] = exists ? [] : Object.entries(NEW_CONFIG).map(([key, value]) => ({ path: [key], value }));
  const add = (name: string, value: unknown, names: string[]): void => {
    edits.push({ path: [name], value });
    journal.additions.push({ config: file, name, written: valueFingerprint(value), secrets: names });
  };
  if (!exists) journal.created.push(file);
  if (!exists && plan.hosts.some(({ gateway }) => gateway)) add(TOOLBOX.name, TOOLBOX.entry, []);
  const secretsBefore = secrets.size;
  for (const [name, entry] of plannedEntries(plan)) {
    const existing = plan.existing.get(name);
    const count = secrets.size;
    const upstream = existing ? entry.upstream : extractSecrets(name, entry.upstream, secrets);
    if (existing) edits.push(...widening(name, existing, entry));
    else add(name, { ...entry, upstream }, [...secrets.keys()].slice(count));
  }
  writeJournal(journal, origin);
  if (secrets.size > secretsBefore) writeSecrets(secrets, origin);
  const untouched = journal.additions.filter(
    (each) => each.config === file && each.written === writtenIn(entries, each.name),
  );
  editJsoncFile(file, edits);
  // An entry that was only widened here must not look like one that the user has edited.
  const now = readOwnConfig(file, origin).entries;
  for (const addition of untouched) addition.written = writtenIn(now, addition.name);
}

function writtenIn(entries: JsonNode[], name: string): string {
  const entry = entries.find(({ key }) => key === name);
  return valueFingerprint(entry && plainValue(entry));
}

/** Only the keys in which hosts that share an entry may differ, so that the rest stays as the user wrote it. */
function widening(name: string, before: Entry, after: Entry): Edit[] {
  const keys = (entry: Entry): Edit[] => [
    ...WIDENED.map((key) => ({ path: [name, key], value: entry[key] })),
    {
      path: [name, "upstream", "inheritEnv"],
      value: "command" in entry.upstream ? entry.upstream.inheritEnv : undefined,
    },
  ];
  return keys(after).filter((edit, index) => !isDeepStrictEqual(edit, keys(before)[index]));
}

/** The host has saved its file since the plan was made. Only servers that are unchanged since their trial move. */
function resurvey(host: HostPlan, document: Document, plan: Plan): void {
  const config = { ...plan.config, exists: true };
  const now = surveySource({ ...host, document }, { ...plan, config });
  const entryIn = (survey: Survey, name: string): Entry | undefined =>
    survey.candidates.find(({ node }) => node.key === name)?.entry;
  Object.assign(host, { document, section: now.section, gateway: now.gateway });
  holdBack([host], ({ node }) => {
    const isSame = isDeepStrictEqual(entryIn(now, node.key), entryIn(host, node.key));
    return isSame ? undefined : "it was changed while the import ran";
  });
}

function rewriteHost(plan: HostPlan, { config, origin }: Plan, journal: Journal): string {
  const { host, document, section, gateway, moves } = plan;
  if (!gateway && moves.length === 0) return document.text;
  const name = gateway?.name ?? FACADE;
  const served = gateway ? (onlyOf(gateway.entry) ?? config.served) : [];
  const base = withRequirements(gateway?.entry ?? newGatewayEntry(host, config.file, origin), host, moves);
  const value = withOnly(base, [...served, ...moves.map(({ as }) => as)]);
  const text = editedText(document, section, [{ name, value }, ...moves.map(({ node }) => ({ name: node.key }))]);
  journal.rewrites.push({
    host: host.id,
    config: config.file,
    file: document.file,
    section,
    backup: backUp(host.id, document, origin),
    written: fingerprint(text),
    gateway: { name, written: valueFingerprint(value) },
    servers: moves.map(({ node, as }) => ({ name: node.key, as })),
  });
  writeJournal(journal, origin);
  return text;
}
