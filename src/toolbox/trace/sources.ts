import { existsSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { basename, join } from "node:path";
import { pathIn } from "../omc/confine.ts";
import { filesBelow } from "../omc/files-below.ts";
import { claudeConfigFolder, type Project } from "../omc/project.ts";
import { mainWorkTree } from "../omc/worktree.ts";
import { replaysOf } from "./replay.ts";

export interface Source {
  file: string;
  type: "project-transcript" | "legacy-transcript" | "omc-session-summary" | "omc-session-replay";
  /** The session id of entries that have none of their own. */
  session: string;
  /** Whether an entry that names no folder is known to be this project's. */
  isOwn: boolean;
}

/** The project's root and, for a linked worktree, the main one. */
export function rootsOf({ root }: Project): string[] {
  return [root, mainWorkTree(root) ?? []].flat();
}

/** The files that may hold the project's sessions, or with `everywhere`, any project's. */
export async function* sourcesOf(project: Project, everywhere: boolean, skipped: string[]): AsyncGenerator<Source> {
  async function* below(folder: string, type: Source["type"], isOwn: boolean): AsyncGenerator<Source> {
    const wanted = type === "omc-session-summary" ? /\.jsonl?$/ : /\.jsonl$/;
    for (const file of await filesBelow(folder, wanted, skipped, project.signal)) {
      yield { file, type, isOwn, session: basename(file).replace(/\.jsonl?$/, "") };
    }
  }
  const projects = join(claudeConfigFolder(project.origin), "projects");
  const own = rootsOf(project).map((root) => root.replace(/[^A-Za-z0-9]/g, "-"));
  for (const name of existsSync(projects) ? await readdir(projects) : []) {
    // A session started in a subfolder has a longer name, but so may another project's. Its entries tell them apart.
    const isNear = own.some((start) => `${name}-`.startsWith(`${start}-`));
    if (name.startsWith(".") || !(everywhere || isNear)) continue;
    yield* below(join(projects, name), "project-transcript", own.includes(name));
  }
  yield* below(join(claudeConfigFolder(project.origin), "transcripts"), "legacy-transcript", false);
  for (const omc of project.common ? [project.omc, project.common] : [project.omc]) {
    const isOwn = omc === project.omc;
    yield* below(pathIn(omc, "sessions"), "omc-session-summary", isOwn);
    for (const replay of replaysOf({ ...project, omc })) yield { ...replay, type: "omc-session-replay", isOwn };
  }
}
