import { existsSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { messageOf } from "../../text/message.ts";
import type { ToolOutput } from "../../tools/tool.ts";
import { pathIn } from "../omc/confine.ts";
import { namesIn } from "../omc/files.ts";
import type { JsonObject } from "../omc/json.ts";
import type { Project } from "../omc/project.ts";
import { listing, readRecord, readRecords, shortened } from "./records.ts";

const TEXT_CHARS = 200;
const TEAM = z.looseObject({ workers: z.array(z.looseObject({ name: z.string() })) });
const TASK = z.looseObject({ id: z.union([z.string(), z.number()]), subject: z.string(), status: z.string() });

export type Team = z.output<typeof TEAM>;

export function listTeams(project: Project): ToolOutput {
  const teams = namesIn(teamPath(project), "folders").map((name): JsonObject => {
    try {
      const { task, workers, agent_type, created_at } = readTeam(project, name);
      const type = agent_type ?? workers[0]?.role ?? "executor";
      return {
        name,
        task,
        agent_type: type,
        worker_count: workers.length,
        workers: workers.map((each) => each.name),
        created_at,
      };
    } catch (error) {
      return { name, unreadable: messageOf(error) };
    }
  });
  return listing(teamPath(project), teams, teams.length);
}

export function readTeamTasks(
  project: Project,
  { teamName, status, limit }: { teamName: string; status?: string | undefined; limit: number },
): ToolOutput {
  const folder = teamPath(project, teamName, "tasks");
  const { records, skipped } = readRecords(folder, /^task-\d+\.json$/, TASK);
  const tasks = records
    .filter(({ value }) => !status || value.status === status)
    .sort((a, b) => Number(a.value.id) - Number(b.value.id));
  const shown = tasks
    .slice(0, limit)
    .map(({ file, value }) => shortened(value, ["description", "result"], TEXT_CHARS, file));
  return listing(folder, shown, tasks.length, skipped);
}

/** Reads a team from its manifest, or else from its older config. Throws if neither can be read. */
export function readTeam(project: Project, name: string): Team {
  let damage: unknown;
  for (const file of ["manifest.v2.json", "config.json"]) {
    try {
      const team = readRecord(teamPath(project, name, file), TEAM);
      if (team) return team;
    } catch (error) {
      damage ??= error;
    }
  }
  throw damage ?? new Error(`${teamPath(project, name)} has no manifest.v2.json or config.json.`);
}

/** oh-my-codex keeps its files where it was started: in the folder asked for, or else at the project's root. */
export function teamPath({ directory, root }: Project, ...names: string[]): string {
  const base = [directory, root].find((folder) => existsSync(join(folder, ".omx"))) ?? directory;
  return pathIn(pathIn(base, ".omx"), "state", "team", ...names);
}
