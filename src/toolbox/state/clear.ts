import { createHash } from "node:crypto";
import { existsSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { pathIn } from "../omc/confine.ts";
import { setAside } from "../omc/files.ts";
import { inspectJson, type JsonObject, jsonText, writeJson } from "../omc/json.ts";
import { keepPrevious } from "../omc/previous.ts";
import type { Project } from "../omc/project.ts";
import { assertOwn, everySession, legacyNote, type StateFile, stateToChange } from "./files.ts";
import { withStateLock } from "./lock.ts";
import { removeTeamRuntime } from "./team.ts";

const CANCEL_SIGNAL_MS = 30_000;
/** What oh-my-claudecode's hooks keep beside a mode's state. */
const HOOK_FILES = ["stop-breaker.json", "last-steer-at", "continue-steer.lock"];

export async function clearState(
  project: Project,
  mode: string,
  session: string | undefined,
  all: boolean,
): Promise<string> {
  if (session && all) throw new Error("Pass either session_id or all, not both.");
  const states = (all ? everySession(project) : [session]).map((each) => stateToChange(project, mode, each));
  const lines: string[] = [];
  for (const target of states.filter(({ file }) => existsSync(file))) {
    const { state, report } = await withStateLock(target.file, project, () => remove(target, all));
    lines.push(report);
    if (mode === "team" && state) lines.push(...(await removeTeamRuntime(project, target, state)));
  }
  if (lines.length === 0)
    lines.push(`No ${mode} state to clear ${all ? `in ${project.omc}` : `at ${states[0]?.file}`}.`);
  if (session) return lines.join("\n");

  const others = everySession(project).filter((each) => each && existsSync(stateToChange(project, mode, each).file));
  if (others.length > 0) lines.push(`Sessions that keep theirs: ${others.join(", ")}. Pass session_id, or all: true.`);
  return lines.join("\n") + legacyNote(project, mode);
}

function remove(target: StateFile, whoeverOwnsIt: boolean): { state: JsonObject | undefined; report: string } {
  const { mode, file } = target;
  const { value: state, damage } = inspectJson(file);
  if (!whoeverOwnsIt) assertOwn(target, state);
  writeJson(pathIn(dirname(file), "cancel-signal-state.json"), cancelSignal(mode, state));
  const kept = damage ? setAside(file) : keepPrevious(file);
  for (const path of [file, ...HOOK_FILES.map((name) => join(dirname(file), `${mode}-${name}`))])
    rmSync(path, { force: true });
  return { state, report: `Cleared ${file}.${kept}` };
}

/** Tells a stop hook that has already read the state to let the session end. */
function cancelSignal(mode: string, state: JsonObject | undefined): JsonObject {
  const time = Date.now();
  return {
    active: true,
    requested_at: new Date(time).toISOString(),
    expires_at: new Date(time + CANCEL_SIGNAL_MS).toISOString(),
    mode,
    source: "state_clear",
    target_workflow_run_id: state?.workflowRunId,
    target_state_sha256: state && createHash("sha256").update(jsonText(state)).digest("hex"),
  };
}
