import { existsSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { removeFolder, rename } from "../../disk/busy.ts";
import { isRecord } from "../../text/record.ts";
import { pathIn } from "../omc/confine.ts";
import { inspectJson, type JsonObject, writeJson } from "../omc/json.ts";
import { withLock } from "../omc/lock.ts";
import { keepPrevious } from "../omc/previous.ts";
import type { Project } from "../omc/project.ts";
import { type StateFile, storedStates } from "./files.ts";

const TEAM_NAME = /^\w[\w.-]*$/;
const MISSIONS = "mission-state.json";

/** Removes a cleared team's runtime folder and its missions on the HUD. Gives a line for each thing done. */
export async function removeTeamRuntime(project: Project, target: StateFile, state: JsonObject): Promise<string[]> {
  const team = teamOf(state);
  if (!team || !TEAM_NAME.test(team)) return [];
  const user = storedStates(project, "team", undefined).find(({ value }) => value && teamOf(value) === team);
  if (user) return [`Kept the runtime of team ${team}, which ${user.file} still names.`];

  const lines: string[] = [];
  // `pathIn` would follow a link here, but only the link itself is to be removed.
  const runtime = join(pathIn(project.omc, "state", "team"), team);
  if (existsSync(runtime)) {
    const kept = join(pathIn(project.omc, "state", "team.previous"), team);
    removeFolder(kept);
    mkdirSync(dirname(kept), { recursive: true, mode: 0o700 });
    rename(runtime, kept);
    lines.push(`Removed ${runtime}. To undo this, move ${kept} back.`);
  }
  const boards = new Set([pathIn(dirname(target.file), MISSIONS), pathIn(project.omc, "state", MISSIONS)]);
  for (const board of [...boards].filter(existsSync)) {
    lines.push(...(await withLock(board, project.signal, () => removeMissions(board, team))));
  }
  return lines;
}

function removeMissions(file: string, team: string): string[] {
  const { value: board, damage } = inspectJson(file);
  if (damage) return [damage.message];
  if (!Array.isArray(board?.missions)) return [];
  const missions = board.missions.filter(
    (mission) => !(isRecord(mission) && mission.source === "team" && (mission.teamName ?? mission.name) === team),
  );
  if (missions.length === board.missions.length) return [];
  const kept = keepPrevious(file);
  writeJson(file, { ...board, updatedAt: new Date().toISOString(), missions });
  return [`Removed team ${team} from ${file}.${kept}`];
}

function teamOf(state: JsonObject): string | undefined {
  const name = state.team_name ?? state.teamName;
  return typeof name === "string" ? name.trim() : undefined;
}
