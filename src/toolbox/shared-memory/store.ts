import { existsSync, rmSync } from "node:fs";
import type { ToolOutput } from "../../tools/tool.ts";
import { pathIn } from "../omc/confine.ts";
import { storedOutput } from "../omc/data.ts";
import { DamagedFile, namesIn, setAside } from "../omc/files.ts";
import { type Inspected, inspectJson, type JsonObject, jsonText, writeJson } from "../omc/json.ts";
import { withLock } from "../omc/lock.ts";
import { keepPrevious, PREVIOUS } from "../omc/previous.ts";
import { commonNote, fileToRead, type Project } from "../omc/project.ts";

export interface Address {
  namespace: string;
  key: string;
}

const FOLDER = ["state", "shared-memory"];
const EXTENSION = ".json";

export function writeEntry(
  project: Project,
  { namespace, key, value, ttl }: Address & { value: unknown; ttl?: number },
): Promise<string> {
  const file = pathIn(project.omc, ...namesOf({ namespace, key }));
  return withLock(file, project.signal, () => {
    const { value: stored, damage } = inspectEntry(file);
    const before = stored && !isExpired(stored) ? stored : {};
    refuseOtherCase(before, { namespace, key }, file);
    const isLost = "value" in before && jsonText(before.value) !== jsonText(value);
    const kept = damage ? setAside(file) : isLost ? keepPrevious(file) : "";
    const time = Date.now();
    const updatedAt = new Date(time).toISOString();
    const expiresAt = ttl && new Date(time + ttl * 1000).toISOString();
    const entry = {
      ...before,
      key,
      value,
      namespace,
      createdAt: before.createdAt ?? updatedAt,
      updatedAt,
      ttl,
      expiresAt,
    };
    writeJson(file, entry);
    return `Wrote ${file} (${timesOf(entry)}).${kept}`;
  });
}

export async function readEntry(project: Project, address: Address): Promise<ToolOutput> {
  const names = namesOf(address);
  const file = fileToRead(project, ...names);
  const { value: entry, damage } = inspectEntry(file);
  if (damage) throw damage;
  if (!entry) return notFound(project, address);
  if (isExpired(entry)) {
    await removeIfExpired(project, file);
    return `${notFound(project, address)} It expired at ${entry.expiresAt}.`;
  }
  refuseOtherCase(entry, address, file);
  const { value, createdAt, updatedAt, expiresAt } = entry;
  return storedOutput({ value, createdAt, updatedAt, expiresAt }, file, commonNote(project, ...names));
}

export function listNamespaces(project: Project): string {
  const folder = fileToRead(project, ...FOLDER);
  return listing(`Namespaces in ${folder}`, namesIn(folder, "folders")) + commonNote(project, ...FOLDER);
}

export function listKeys(project: Project, namespace: string): string {
  const folder = fileToRead(project, ...FOLDER, namespace);
  const lines = keysIn(folder).flatMap((key) => {
    const { value: entry, damage } = inspectEntry(pathIn(folder, key + EXTENSION));
    if (damage) return `${key}: ${damage.message}`;
    return entry && !isExpired(entry) ? `${key} (${timesOf(entry)})` : [];
  });
  return listing(`Keys in ${folder}`, lines) + commonNote(project, ...FOLDER, namespace);
}

export async function deleteEntry(project: Project, address: Address): Promise<string> {
  const names = namesOf(address);
  const file = pathIn(project.omc, ...names);
  const remove = (): string => {
    if (!existsSync(file)) return notFound(project, address);
    const { value: entry = {}, damage } = inspectEntry(file);
    refuseOtherCase(entry, address, file);
    const kept = damage ? setAside(file) : keepPrevious(file);
    rmSync(file, { force: true });
    return `Deleted ${file}.${kept}`;
  };
  const report = existsSync(file) ? await withLock(file, project.signal, remove) : notFound(project, address);
  return report + commonNote(project, ...names);
}

export async function removeExpired(project: Project, only: string | undefined): Promise<string> {
  const root = pathIn(project.omc, ...FOLDER);
  const lines: string[] = [];
  let total = 0;
  for (const namespace of only ? [only] : namesIn(root, "folders")) {
    const folder = pathIn(root, namespace);
    let removed = 0;
    for (const key of keysIn(folder)) {
      const file = pathIn(folder, key + EXTENSION);
      const { value: entry, damage } = inspectEntry(file);
      if (damage) lines.push(damage.message);
      if (entry && isExpired(entry) && (await removeIfExpired(project, file))) removed++;
    }
    // A `.previous` copy expires when its value would have.
    for (const name of namesIn(folder, "files").filter((each) => each.endsWith(EXTENSION + PREVIOUS))) {
      if (isExpired(inspectJson(pathIn(folder, name)).value ?? {})) rmSync(pathIn(folder, name), { force: true });
    }
    if (removed > 0) lines.push(`${namespace}: ${removed}`);
    total += removed;
  }
  return [`Expired entries removed from ${root}: ${total}`, ...lines].join("\n");
}

/** Looks again under the lock, since another writer may have renewed the entry. */
function removeIfExpired(project: Project, file: string): Promise<boolean> {
  return withLock(file, project.signal, () => {
    const { value: entry } = inspectEntry(file);
    if (!entry || !isExpired(entry)) return false;
    rmSync(file, { force: true });
    return true;
  });
}

function inspectEntry(file: string): Inspected {
  const found = inspectJson(file);
  return found.value && !("value" in found.value) ? { damage: new DamagedFile(file, 'it has no "value"') } : found;
}

/** Where file names ignore letter case, two keys that differ only in it have one file. */
function refuseOtherCase(entry: JsonObject, { namespace, key }: Address, file: string): void {
  const [stored, wanted] = [`${entry.namespace}/${entry.key}`, `${namespace}/${key}`];
  if (stored === wanted || stored.toLowerCase() !== wanted.toLowerCase()) return;
  throw new Error(`${file} holds ${stored}, which this file system cannot tell from ${wanted}. Use another key.`);
}

function isExpired({ expiresAt }: JsonObject): boolean {
  return typeof expiresAt === "string" && Date.parse(expiresAt) <= Date.now();
}

function namesOf({ namespace, key }: Address): string[] {
  return [...FOLDER, namespace, key + EXTENSION];
}

function keysIn(folder: string): string[] {
  const files = namesIn(folder, "files").filter((name) => name.endsWith(EXTENSION));
  return files.map((name) => name.slice(0, -EXTENSION.length)).sort();
}

function timesOf({ updatedAt, expiresAt }: JsonObject): string {
  return `updated ${updatedAt}${expiresAt ? `, expires ${expiresAt}` : ""}`;
}

function notFound(project: Project, { namespace, key }: Address): string {
  return `Not found: ${namespace}/${key} in ${project.omc}.`;
}

function listing(title: string, lines: readonly string[]): string {
  return lines.length > 0 ? `${title}:\n${lines.join("\n")}` : `${title}: none.`;
}
