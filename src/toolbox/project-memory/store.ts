import { isRecord } from "../../text/record.ts";
import { sleep } from "../../time/wait.ts";
import { pathIn } from "../omc/confine.ts";
import { DamagedFile, setAside } from "../omc/files.ts";
import { droppedNote, inspectJson, type JsonObject, jsonText, readJson, writeJson } from "../omc/json.ts";
import { withLock } from "../omc/lock.ts";
import { commonNote, fileToRead, type Project } from "../omc/project.ts";
import { mergeMemory } from "./merge.ts";

export interface Note {
  category: string;
  content: string;
}

export interface Directive {
  directive: string;
  context: string;
  priority: "high" | "normal";
}

/** Gives the changed memory, or nothing if the change is there already. */
type Change = (memory: JsonObject | undefined, file: string) => JsonObject | undefined;

const FILE = "project-memory.json";
const SETTLE_MS = 25;
const MAX_WRITES = 20;
/** oh-my-claudecode's hooks fail on a recent file with no tech stack, but fill in an old one. To them, 0 is no file. */
const UNSCANNED: JsonObject = { lastScanned: 1 };
const KEY_OF_SECTION: Readonly<Record<string, string>> = { notes: "customNotes", directives: "userDirectives" };

export function readMemory(project: Project, section: string): string {
  const file = fileToRead(project, FILE);
  const memory = readJson(file);
  if (!memory) return `There is no project memory in ${project.omc} yet.`;
  const key = KEY_OF_SECTION[section] ?? section;
  const value = section === "all" ? memory : memory[key];
  const shown = key === "userDirectives" && Array.isArray(value) ? value.toSorted(byImportance) : value;
  const title = section === "all" ? file : `${key} in ${file}`;
  return `${title}${shown === undefined ? ": none." : `:\n${jsonText(shown)}`}${commonNote(project, FILE)}`;
}

export function replaceMemory(project: Project, incoming: JsonObject): Promise<string> {
  const file = pathIn(project.omc, FILE);
  return withLock(file, project.signal, () => {
    const { value: before, damage } = inspectJson(file);
    const kept = damage ? setAside(file) : "";
    return `Wrote ${file}.${droppedNote(before, save(project, file, incoming))}${kept}`;
  });
}

export async function mergeIntoMemory(project: Project, incoming: JsonObject): Promise<string> {
  let isRepeat = false;
  const { file } = await ensure(project, (stored) => {
    const memory = stored ?? {};
    // A retry restores only what is missing, since a different value may come from a later merge.
    const merged = mergeMemory(memory, isRepeat ? mergeMemory(incoming, memory) : incoming);
    isRepeat = true;
    return jsonText(merged) === jsonText(stored) ? undefined : merged;
  });
  return `Merged into ${file}.`;
}

export async function addNote(project: Project, given: Note): Promise<string> {
  const note = { timestamp: Date.now(), source: "manual", ...given };
  const isSame = (stored: JsonObject): boolean => jsonText(stored) === jsonText(note);
  const { file } = await ensure(project, adding("customNotes", note, isSame));
  return `Added the note to ${file}.`;
}

export async function addDirective(project: Project, given: Directive): Promise<string> {
  const directive = { timestamp: Date.now(), ...given, source: "explicit" };
  const isSame = (stored: JsonObject): boolean =>
    String(stored.directive).toLowerCase() === given.directive.toLowerCase();
  const { file, changed } = await ensure(project, adding("userDirectives", directive, isSame));
  return changed ? `Added the directive to ${file}.` : `Nothing changed: ${file} already has this directive.`;
}

function adding(key: string, item: JsonObject, isSame: (stored: JsonObject) => boolean): Change {
  return (stored, file) => {
    const memory = stored ?? UNSCANNED;
    const list = memory[key] ?? [];
    if (!Array.isArray(list)) throw new DamagedFile(file, `${key} must be an array`);
    return list.filter(isRecord).some(isSame) ? undefined : { ...memory, [key]: [...list, item] };
  };
}

/**
 * Makes a change, and looks a moment later whether it is still there:
 * oh-my-claudecode rewrites this file without the lock, from a copy that it may have read just before.
 */
async function ensure(project: Project, change: Change): Promise<{ file: string; changed: boolean }> {
  const file = pathIn(project.omc, FILE);
  const apply = (): boolean => {
    const memory = change(readJson(file), file);
    if (memory) save(project, file, memory);
    return memory !== undefined;
  };
  let writes = 0;
  while ((await withLock(file, project.signal, apply)) && ++writes < MAX_WRITES) await sleep(SETTLE_MS);
  return { file, changed: writes > 0 };
}

/** Without these three keys, oh-my-claudecode takes the file for absent and overwrites it. */
function save(project: Project, file: string, memory: JsonObject): JsonObject {
  const complete = {
    ...memory,
    version: memory.version || "1.0.0",
    lastScanned: memory.lastScanned || Date.now(),
    projectRoot: memory.projectRoot || project.root,
  };
  writeJson(file, complete);
  return complete;
}

/** High priority first, then the newest. */
function byImportance(a: unknown, b: unknown): number {
  const high = (item: unknown): number => Number(isRecord(item) && item.priority === "high");
  const time = (item: unknown): number => (isRecord(item) && Number(item.timestamp)) || 0;
  return high(b) - high(a) || time(b) - time(a);
}
