import { isRecord } from "../../text/record.ts";
import { pathIn } from "../omc/confine.ts";
import { namesIn } from "../omc/files.ts";
import { type Inspected, inspectJson, type JsonObject } from "../omc/json.ts";
import { commonNote, fileToRead, type Project } from "../omc/project.ts";

export const WRITABLE_MODES = [
  "autopilot",
  "autoresearch",
  "team",
  "ralph",
  "ultrawork",
  "ultraqa",
  "deep-interview",
  "self-improve",
  "ralplan",
  "omc-teams",
  "skill-active",
] as const;
export const MODES = [...WRITABLE_MODES, "merge-readiness", "ultragoal"] as const;
export const SESSION_ID = /^[A-Za-z0-9][\w-]{0,255}$/;

/** The place of one mode's state: a session's, or without one, the legacy file. */
export interface StateFile {
  mode: string;
  session: string | undefined;
  file: string;
}

export type StoredState = StateFile & Inspected;

export function stateToRead(project: Project, mode: string, session: string | undefined): StateFile {
  return { mode, session, file: fileToRead(project, ...namesOf(mode, session)) };
}

/**
 * A session's file is changed wherever it lies. The legacy file in the common folder may be another project's, so the
 * project's own is written.
 */
export function stateToChange(project: Project, mode: string, session: string | undefined): StateFile {
  return session ? stateToRead(project, mode, session) : { mode, session, file: pathIn(project.omc, ...namesOf(mode)) };
}

/** What is stored for a mode: the session's own state, or without a session, everyone's. */
export function storedStates(project: Project, mode: string, session: string | undefined): StoredState[] {
  return (session ? [session] : everySession(project))
    .map((each) => stateToRead(project, mode, each))
    .map((target) => ({ ...target, ...inspectJson(target.file) }))
    .filter(({ value, damage }) => damage || (value && !otherOwner(value, session)));
}

/** The session ids that have state, after `undefined`, which stands for the legacy file. */
export function everySession(project: Project): (string | undefined)[] {
  return [
    undefined,
    ...namesIn(pathIn(project.omc, "state", "sessions"), "folders").filter((id) => SESSION_ID.test(id)),
  ];
}

/** The session that a state belongs to, if it isn't the one that asks. */
function otherOwner(state: JsonObject | undefined, session: string | undefined): string | undefined {
  const owner = (isRecord(state?._meta) && state._meta.sessionId) || state?.session_id;
  return session && typeof owner === "string" && owner !== session ? owner : undefined;
}

export function assertOwn({ file, session }: StateFile, state: JsonObject | undefined): void {
  const owner = otherOwner(state, session);
  if (owner) throw new Error(`${file} belongs to session ${owner}, and was left as it is.`);
}

export function legacyNote(project: Project, mode: string): string {
  return commonNote(project, ...namesOf(mode));
}

function namesOf(mode: string, session?: string): string[] {
  return ["state", ...(session ? ["sessions", session] : []), `${mode}-state.json`];
}
