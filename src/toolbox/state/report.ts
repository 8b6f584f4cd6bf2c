import type { ToolOutput } from "../../tools/tool.ts";
import { dataOutput, storedOutput } from "../omc/data.ts";
import { jsonText } from "../omc/json.ts";
import type { Project } from "../omc/project.ts";
import { type FilledSlot, legacyNote, MODES, slotToRead, storedStates } from "./slots.ts";

const PREVIEW_CHARS = 500;

export function readState(project: Project, mode: string, session: string | undefined): ToolOutput {
  const slots = storedStates(project, mode, session);
  if (slots.length === 0) return `No ${mode} state${scopeOf(project, session)}.`;
  if (slots.every(({ damage }) => damage)) throw new Error(damageIn(slots).join("\n"));
  if (session && slots[0]?.value) return storedOutput(slots[0].value, slots[0].file, "");
  return dataOutput({
    states: slots.map(({ session, file, value, damage }) => ({ session, file, state: value, error: damage?.message })),
    note: `This is every session's state. Pass session_id for your own.${legacyNote(project, mode)}`,
  });
}

export function listActive(project: Project, session: string | undefined): string {
  const byMode = MODES.map((mode) => ({ mode, slots: storedStates(project, mode, session) }));
  const lines = byMode
    .filter(({ slots }) => slots.some(isActive))
    .map(({ mode, slots }) => `${mode}: ${activeIn(slots)}${session ? "" : legacyNote(project, mode)}`);
  const title =
    lines.length > 0 ? `Active modes${scopeOf(project, session)}:` : `No active modes${scopeOf(project, session)}.`;
  return [title, ...lines, ...damageIn(byMode.flatMap(({ slots }) => slots))].join("\n");
}

export function statusOfMode(project: Project, mode: string, session: string | undefined): string {
  const slots = storedStates(project, mode, session);
  const details = slots.map(
    ({ file, value, damage }) => damage?.message ?? (session ? `${file}:\n${preview(jsonText(value))}` : file),
  );
  if (slots.length === 0) details.push(`It would be in ${slotToRead(project, mode, session).file}`);
  return [statusLine(mode, slots), ...details].join("\n") + (session ? "" : legacyNote(project, mode));
}

export function statusOfAll(project: Project, session: string | undefined): string {
  const lines = MODES.flatMap((mode) => {
    const slots = storedStates(project, mode, session);
    return [statusLine(mode, slots), ...damageIn(slots)];
  });
  return [`Modes${scopeOf(project, session)}:`, ...lines].join("\n");
}

function statusLine(mode: string, slots: readonly FilledSlot[]): string {
  if (slots.some(isActive)) return `${mode}: active (${activeIn(slots)})`;
  if (slots.some(({ damage }) => damage)) return `${mode}: unknown`;
  return `${mode}: ${slots.length > 0 ? "inactive" : "no state"}`;
}

function isActive({ value }: FilledSlot): boolean {
  return value?.active === true;
}

function activeIn(slots: readonly FilledSlot[]): string {
  return slots
    .filter(isActive)
    .map(({ session }) => session ?? "legacy")
    .join(", ");
}

function damageIn(slots: readonly FilledSlot[]): string[] {
  return slots.flatMap(({ damage }) => damage?.message ?? []);
}

function scopeOf(project: Project, session: string | undefined): string {
  return `${session ? ` for session ${session}` : ""} in ${project.omc}`;
}

function preview(text: string): string {
  return text.length > PREVIEW_CHARS ? `${text.slice(0, PREVIEW_CHARS)}… (cut; state_read gives all)` : text;
}
