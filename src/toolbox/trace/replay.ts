import { existsSync, statSync } from "node:fs";
import { seconds } from "../../time/wait.ts";
import { pathIn } from "../omc/confine.ts";
import { namesIn } from "../omc/files.ts";
import type { JsonObject } from "../omc/json.ts";
import { fileToRead, type Project } from "../omc/project.ts";
import { section } from "../omc/section.ts";
import { scanObjects } from "./lines.ts";

/** The trace of one session, which oh-my-claudecode's hooks write. */
export interface Replay {
  session: string;
  file: string;
}

const REPLAY_NAME = /^agent-replay-(.+)\.jsonl$/;

export function replaysOf(project: Project): Replay[] {
  return namesIn(pathIn(project.omc, "state"), "files").flatMap((name) => {
    const session = REPLAY_NAME.exec(name)?.[1];
    return session ? [{ session, file: pathIn(project.omc, "state", name) }] : [];
  });
}

/** Visits the events of a session, or of the latest. Gives the blocks from `report` between a head line and any notes. */
export async function reportOnReplay(
  project: Project,
  session: string | undefined,
  { visit, report }: { visit(event: JsonObject): void; report(): string[] },
): Promise<string> {
  const replay = session ? namedReplay(project, session) : latestReplay(project);
  if (!replay) return `No trace${session ? ` of session ${session}` : ""} in ${pathIn(project.omc, "state")}.`;
  let events = 0;
  let duration = 0;
  const skipped = await scanObjects(replay.file, project.signal, (event) => {
    events++;
    if (typeof event.t === "number") duration = Math.max(duration, event.t);
    visit(event);
  });
  const head = `Session ${replay.session}: ${events} events in ${seconds(duration * 1000)} (${replay.file})`;
  return [head, ...report(), ...section("Skipped", skipped ? [skipped] : [])].join("\n\n");
}

function namedReplay(project: Project, session: string): Replay | undefined {
  const file = fileToRead(project, "state", `agent-replay-${session}.jsonl`);
  return existsSync(file) ? { session, file } : undefined;
}

function latestReplay(project: Project): Replay | undefined {
  const own = replaysOf(project);
  return (own.length === 0 && project.common && !project.bounds ? replaysOf({ ...project, omc: project.common }) : own)
    .map((replay) => ({ ...replay, modified: statSync(replay.file).mtimeMs }))
    .sort((a, b) => b.modified - a.modified)[0];
}
