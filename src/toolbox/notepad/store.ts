import { pathIn } from "../omc/confine.ts";
import { readText, writeText } from "../omc/files.ts";
import { withLock } from "../omc/lock.ts";
import { keepPrevious } from "../omc/previous.ts";
import { commonNote, fileToRead, type Project } from "../omc/project.ts";
import { escapeNote, unescapeNote } from "./escape.ts";
import {
  entriesOf,
  joinBlocks,
  type Notepad,
  parseNotepad,
  renderNotepad,
  SECTIONS,
  type SectionName,
  timeText,
  withLineFeeds,
} from "./format.ts";

export const WORKING_DAYS = 7;
const FILE = "notepad.md";
const PRIORITY_ADVICE = 500;
const DAY_MS = 86_400_000;

export function readNotepad(project: Project, section: SectionName | "all"): string {
  return view(project, (text, file) => {
    if (section === "all") return `${file}\n\n${unescapeNote(withLineFeeds(text).trimEnd())}`;
    const { body } = parseNotepad(text)[section];
    return `${SECTIONS[section].title} in ${file}${body ? `:\n\n${unescapeNote(body)}` : " is empty."}`;
  });
}

export function notepadStats(project: Project): string {
  return view(project, (text, file) => {
    const notepad = parseNotepad(text);
    const times = entryTimes(notepad);
    const oldest = times.length > 0 ? `, the oldest from ${timeText(times.reduce((a, b) => Math.min(a, b)))} UTC` : "";
    return [
      file,
      `Total: ${Buffer.byteLength(text)} bytes`,
      `Priority Context: ${Buffer.byteLength(unescapeNote(notepad.priority.body))} bytes`,
      `Working Memory entries: ${times.length}${oldest}`,
    ].join("\n");
  });
}

export function writePriority(project: Project, content: string): Promise<string> {
  return edit(project, (notepad, file) => {
    const body = escapeNote(content);
    const kept = notepad.priority.body && notepad.priority.body !== body ? keepPrevious(file) : "";
    notepad.priority.body = body;
    const advice = content.length > PRIORITY_ADVICE ? ` Every session loads it: aim for ${PRIORITY_ADVICE}.` : "";
    return `Set Priority Context in ${file} (${content.length} characters).${advice}${kept}`;
  });
}

export function addEntry(project: Project, section: "working" | "manual", content: string): Promise<string> {
  return edit(project, (notepad, file) => {
    const pruned = section === "working" ? dropOlder(notepad, WORKING_DAYS) : 0;
    notepad[section].body = joinBlocks([notepad[section].body, `### ${timeText(Date.now())}\n${escapeNote(content)}`]);
    const pruning = pruned > 0 ? ` Pruned ${pruned} older than ${WORKING_DAYS} days.${keepPrevious(file)}` : "";
    return `Added to ${SECTIONS[section].title} in ${file} (${content.length} characters).${pruning}`;
  });
}

export async function pruneNotepad(project: Project, days: number): Promise<string> {
  if (readText(pathIn(project.omc, FILE)) === undefined) return missing(project) + commonNote(project, FILE);
  return edit(project, (notepad, file) => {
    const pruned = dropOlder(notepad, days);
    return `Working Memory in ${file}: ${pruned} pruned, ${entryTimes(notepad).length} remaining.${pruned > 0 ? keepPrevious(file) : ""}`;
  });
}

function view(project: Project, show: (text: string, file: string) => string): string {
  const file = fileToRead(project, FILE);
  const text = readText(file);
  return text === undefined ? missing(project) : show(text, file) + commonNote(project, FILE);
}

function edit(project: Project, change: (notepad: Notepad, file: string) => string): Promise<string> {
  const file = pathIn(project.omc, FILE);
  return withLock(file, project.signal, () => {
    const notepad = parseNotepad(readText(file) ?? "");
    const report = change(notepad, file);
    writeText(file, renderNotepad(notepad));
    return report;
  });
}

function missing(project: Project): string {
  return `There is no notepad in ${project.omc} yet.`;
}

/** Gives the number of entries that were removed. */
function dropOlder({ working }: Notepad, days: number): number {
  const cutoff = Date.now() - days * DAY_MS;
  const entries = entriesOf(working.body);
  const kept = entries.filter(({ time }) => time === undefined || time >= cutoff);
  working.body = joinBlocks(kept.map(({ text }) => text));
  return entries.length - kept.length;
}

function entryTimes({ working }: Notepad): number[] {
  return entriesOf(working.body).flatMap(({ time }) => time ?? []);
}
