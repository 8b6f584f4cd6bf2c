import { join } from "node:path";
import { isRecord } from "../../text/record.ts";
import type { ToolOutput } from "../../tools/tool.ts";
import { privateTest, realPath } from "../access.ts";
import { pageOf } from "../answer.ts";
import { pathIn } from "../omc/confine.ts";
import { storedOutput, withoutSource } from "../omc/data.ts";
import { DamagedFile, setAside } from "../omc/files.ts";
import { droppedNote, inspect, inspectJson, type JsonObject, jsonText } from "../omc/json.ts";
import { withLock } from "../omc/lock.ts";
import { keepPrevious } from "../omc/previous.ts";
import { commonNote, fileToRead, type Project } from "../omc/project.ts";
import { mainWorkTree } from "../omc/worktree.ts";
import { byImportance, loadMemory, rewrite, takeUpEdits } from "./file.ts";
import { guardWrite, type Redo, restoreLostWrites, WRITES, withNewId } from "./guard.ts";
import { mergeAgain, mergeMemory, missingFrom } from "./merge.ts";

export interface Note {
  category: string;
  content: string;
}

export interface Directive {
  directive: string;
  context: string;
  priority: "high" | "normal";
}

interface Outcome {
  file: string;
  changed: boolean;
}

const FILE = "project-memory.json";
const PAGE_ITEMS = 200;
/**
 * oh-my-claudecode's hooks fail on a recently scanned file that has no tech stack, but they fill in an old one. They
 * take 0 for a missing file, so this is 1.
 */
const UNSCANNED: JsonObject = { lastScanned: 1 };
const KEY_OF_SECTION: Readonly<Record<string, string>> = { notes: "customNotes", directives: "userDirectives" };

export async function readMemory(project: Project, section: string, offset: number): Promise<ToolOutput> {
  const file = fileToRead(project, FILE);
  await restoreLostWrites(file);
  const memory = loadMemory(file);
  takeUpEdits(file);
  const key = KEY_OF_SECTION[section] ?? section;
  const own = Array.isArray(memory?.userDirectives) ? memory.userDirectives : [];
  const inherited = key === "all" || key === "userDirectives" ? inheritedDirectives(project, own) : undefined;
  if (!memory && !inherited) return `There is no project memory in ${project.omc} yet.`;
  const note = commonNote(project, FILE);
  const directivesAlsoFrom = inherited?.file;
  const directives = [...own, ...(inherited?.directives ?? [])];
  const whole: JsonObject = { ...withoutIds(memory), ...(inherited && { userDirectives: directives }) };
  // The whole is never paged, since a page that was changed and written back would replace it.
  if (key === "all") return storedOutput(whole, file, note, { directivesAlsoFrom });
  const value = whole[key] ?? null;
  if (!Array.isArray(value)) return storedOutput({ [key]: value }, file, note);
  const page = pageOf(key === "userDirectives" ? value.toSorted(byImportance) : value, { offset, limit: PAGE_ITEMS });
  const nextOffset = offset + PAGE_ITEMS < value.length ? offset + PAGE_ITEMS : undefined;
  return storedOutput({ [key]: page, nextOffset }, file, note, { directivesAlsoFrom });
}

/** What the user told agents in the main work tree holds in a linked one too. */
function inheritedDirectives(project: Project, own: unknown[]): { file: string; directives: unknown[] } | undefined {
  const main = project.omc === join(project.root, ".omc") ? mainWorkTree(project.root) : undefined;
  if (!main) return undefined;
  const file = pathIn(main, ".omc", FILE);
  if (privateTest(project.origin)(realPath(file))) return undefined;
  const all = inspect(() => loadMemory(file)).value?.userDirectives;
  const directives = Array.isArray(all) ? missingFrom("userDirectives", own, all) : [];
  return directives.length > 0 ? { file, directives } : undefined;
}

export async function replaceMemory(project: Project, given: JsonObject): Promise<string> {
  const file = pathIn(project.omc, FILE);
  const memory = withRequiredKeys(project, withoutIds(withoutSource(given)));
  let [before, kept]: [JsonObject | undefined, string] = [undefined, ""];
  await restoreLostWrites(file);
  const written = await withLock(file, project.signal, () =>
    rewrite(file, () => {
      const { value, damage } = inspectJson(file);
      before = value;
      // A repeated call must not push out the version that the first one kept.
      const isRepeat = jsonText({ ...withoutIds(value), lastScanned: 0 }) === jsonText({ ...memory, lastScanned: 0 });
      if (damage || !isRepeat) kept = damage ? setAside(file) : keepPrevious(file) || kept;
      return withNewId(memory, value);
    }),
  );
  if (before && written) await guardWrite(file, before, written, () => written);
  return `Wrote ${file}.${droppedNote(withoutIds(before), memory)}${kept}`;
}

export async function mergeIntoMemory(project: Project, given: JsonObject): Promise<string> {
  const incoming = withoutIds(withoutSource(given));
  const ifChanged = (memory: JsonObject | undefined, merged: JsonObject): JsonObject | undefined =>
    jsonText(merged) === jsonText(memory) ? undefined : merged;
  let kept = "";
  const { file } = await change(
    project,
    (stored, file) => {
      const merged = mergeMemory(stored ?? {}, incoming);
      if (stored && ifChanged(merged, mergeMemory(merged, stored))) kept = keepPrevious(file);
      return ifChanged(stored, merged);
    },
    (before) => (memory) => ifChanged(memory, mergeAgain(memory, incoming, before)),
  );
  return `Merged into ${file}.${kept}`;
}

export async function addNote(project: Project, given: Note): Promise<string> {
  const note = { timestamp: Date.now(), source: "manual", ...given };
  const { file } = await add(project, "customNotes", note, (stored) => jsonText(stored) === jsonText(note));
  return `Added the note to ${file}.`;
}

export async function addDirective(project: Project, given: Directive): Promise<string> {
  const directive = { timestamp: Date.now(), ...given, source: "explicit" };
  const isSame = (stored: JsonObject): boolean =>
    String(stored.directive).toLowerCase() === given.directive.toLowerCase();
  const { file, changed } = await add(project, "userDirectives", directive, isSame);
  return changed ? `Added the directive to ${file}.` : `Nothing changed: ${file} already has this directive.`;
}

function add(
  project: Project,
  key: string,
  item: JsonObject,
  isSame: (stored: JsonObject) => boolean,
): Promise<Outcome> {
  const adding = (stored: JsonObject | undefined): JsonObject | undefined => {
    const memory = stored ?? UNSCANNED;
    const list = memory[key] ?? [];
    if (!Array.isArray(list)) throw new DamagedFile(pathIn(project.omc, FILE), `${key} must be an array`);
    return list.filter(isRecord).some(isSame) ? undefined : { ...memory, [key]: [...list, item] };
  };
  return change(project, adding, () => adding);
}

/** `make` gives the changed memory, or nothing if the change is there already. */
async function change(
  project: Project,
  make: (stored: JsonObject | undefined, file: string) => JsonObject | undefined,
  redoFrom: (before: JsonObject | undefined) => Redo,
): Promise<Outcome> {
  const file = pathIn(project.omc, FILE);
  let before: JsonObject | undefined;
  await restoreLostWrites(file);
  const written = await withLock(file, project.signal, () =>
    rewrite(file, () => {
      before = loadMemory(file);
      const memory = make(before, file);
      return memory && withNewId(withRequiredKeys(project, memory), before);
    }),
  );
  if (written) await guardWrite(file, before, written, redoFrom(before));
  return { file, changed: written !== undefined };
}

function withoutIds(memory: JsonObject = {}): JsonObject {
  const { [WRITES]: _ids, ...rest } = memory;
  return rest;
}

/** Without these three keys, oh-my-claudecode takes the file for absent and overwrites it. */
function withRequiredKeys(project: Project, memory: JsonObject): JsonObject {
  return {
    ...memory,
    version: memory.version || "1.0.0",
    lastScanned: memory.lastScanned || Date.now(),
    projectRoot: memory.projectRoot || project.root,
  };
}
