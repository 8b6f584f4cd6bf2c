import type { ToolOutput } from "../../tools/tool.ts";
import { dataOutput, storedOutput } from "../omc/data.ts";
import { jsonText } from "../omc/json.ts";
import type { Project } from "../omc/project.ts";
import { legacyNote, MODES, type StoredState, stateToRead, storedStates } from "./files.ts";

const PREVIEW_CHARS = 500;

export function readState(project: Project, mode: string, session: string | undefined): ToolOutput {
  const states = storedStates(project, mode, session);
  if (states.length === 0) return `No ${mode} state${scopeOf(project, session)}.`;
  if (states.every(({ damage }) => damage)) throw new Error(damageIn(states).join("\n"));
  if (session && states[0]?.value) return storedOutput(states[0].value, states[0].file, "");
  return dataOutput({
    states: states.map(({ session, file, value, damage }) => ({ session, file, state: value, error: damage?.message })),
    note: `This is every session's state. Pass session_id for your own.${legacyNote(project, mode)}`,
  });
}

export function listActive(project: Project, session: string | undefined): string {
  const byMode = MODES.map((mode) => ({ mode, states: storedStates(project, mode, session) }));
  const lines = byMode
    .filter(({ states }) => states.some(isActive))
    .map(({ mode, states }) => `${mode}: ${activeIn(states)}${session ? "" : legacyNote(project, mode)}`);
  const title =
    lines.length > 0 ? `Active modes${scopeOf(project, session)}:` : `No active modes${scopeOf(project, session)}.`;
  return [title, ...lines, ...damageIn(byMode.flatMap(({ states }) => states))].join("\n");
}

export function statusOfMode(project: Project, mode: string, session: string | undefined): string {
  const states = storedStates(project, mode, session);
  const details = states.map(
    ({ file, value, damage }) => damage?.message ?? (session ? `${file}:\n${preview(jsonText(value))}` : file),
  );
  if (states.length === 0) details.push(`It would be in ${stateToRead(project, mode, session).file}`);
  return [statusLine(mode, states), ...details].join("\n") + (session ? "" : legacyNote(project, mode));
}

export function statusOfAll(project: Project, session: string | undefined): string {
  const lines = MODES.flatMap((mode) => {
    const states = storedStates(project, mode, session);
    return [statusLine(mode, states), ...damageIn(states)];
  });
  return [`Modes${scopeOf(project, session)}:`, ...lines].join("\n");
}

function statusLine(mode: string, states: readonly StoredState[]): string {
  if (states.some(isActive)) return `${mode}: active (${activeIn(states)})`;
  if (states.some(({ damage }) => damage)) return `${mode}: unknown`;
  return `${mode}: ${states.length > 0 ? "inactive" : "no state"}`;
}

function isActive({ value }: StoredState): boolean {
  return value?.active === true;
}

function activeIn(states: readonly StoredState[]): string {
  return states
    .filter(isActive)
    .map(({ session }) => session ?? "legacy")
    .join(", ");
}

function damageIn(states: readonly StoredState[]): string[] {
  return states.flatMap(({ damage }) => damage?.message ?? []);
}

function scopeOf(project: Project, session: string | undefined): string {
  return `${session ? ` for session ${session}` : ""} in ${project.omc}`;
}

function preview(text: string): string {
  return text.length > PREVIEW_CHARS ? `${text.slice(0, PREVIEW_CHARS)}… (cut; state_read gives all)` : text;
}
