import { pathIn } from "../omc/confine.ts";
import { DamagedFile, setAside } from "../omc/files.ts";
import { droppedNote, inspectJson, isObject, type JsonObject, jsonText, readJson, writeJson } from "../omc/json.ts";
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

const FILE = "project-memory.json";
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

export function replaceMemory(project: Project, incoming: JsonObject, signal: AbortSignal): Promise<string> {
  return locked(project, signal, (file) => {
    const { value: before, damage } = inspectJson(file);
    const kept = damage ? setAside(file) : "";
    return `Wrote ${file}.${droppedNote(before, save(project, file, incoming))}${kept}`;
  });
}

export function mergeIntoMemory(project: Project, incoming: JsonObject, signal: AbortSignal): Promise<string> {
  return locked(project, signal, (file) => {
    save(project, file, mergeMemory(readJson(file) ?? {}, incoming));
    return `Merged into ${file}.`;
  });
}

export function addNote(project: Project, note: Note, signal: AbortSignal): Promise<string> {
  return locked(project, signal, (file) => {
    const memory = readJson(file) ?? UNSCANNED;
    const customNotes = [...listIn(file, memory, "customNotes"), { timestamp: Date.now(), source: "manual", ...note }];
    save(project, file, { ...memory, customNotes });
    return `Added note ${customNotes.length} to ${file}.`;
  });
}

export function addDirective(project: Project, given: Directive, signal: AbortSignal): Promise<string> {
  return locked(project, signal, (file) => {
    const memory = readJson(file) ?? UNSCANNED;
    const stored = listIn(file, memory, "userDirectives");
    const text = given.directive.toLowerCase();
    const same = stored.find((each) => isObject(each) && String(each.directive).toLowerCase() === text);
    if (same) return `Nothing changed: ${file} already has ${jsonText(same)}`;
    const userDirectives = [...stored, { timestamp: Date.now(), ...given, source: "explicit" }];
    save(project, file, { ...memory, userDirectives });
    return `Added directive ${userDirectives.length} to ${file}.`;
  });
}

function locked(project: Project, signal: AbortSignal, work: (file: string) => string): Promise<string> {
  const file = pathIn(project.omc, FILE);
  return withLock(file, () => work(file), signal);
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

function listIn(file: string, memory: JsonObject, key: string): unknown[] {
  const list = memory[key] ?? [];
  if (!Array.isArray(list)) throw new DamagedFile(file, `${key} must be an array`);
  return list;
}

/** High priority first, then the newest. */
function byImportance(a: unknown, b: unknown): number {
  const high = (item: unknown): number => Number(isObject(item) && item.priority === "high");
  const time = (item: unknown): number => (isObject(item) && Number(item.timestamp)) || 0;
  return high(b) - high(a) || time(b) - time(a);
}
