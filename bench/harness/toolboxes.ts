import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import type { Program } from "./connection.ts";
import { FACADE, ROOT } from "./home.ts";

export interface Entrant {
  name: string;
  program: Program;
  project: string;
  /** It claims to search every file, and is held to that. */
  complete?: boolean;
}

const PEER_VARIABLE = "BENCH_OMC_DIR";
export const ORIGINAL_SKIPPED: string = `The original is skipped. To compare, set ${PEER_VARIABLE} to a folder in which you ran \`npm install --ignore-scripts oh-my-claude-sisyphus@5.5.0\`.`;

/** The tools server of oh-my-claudecode, if it is installed, and then ours. Each has a project of its own in `dir`. */
export function toolboxes(dir: string): Entrant[] {
  const peer = process.env[PEER_VARIABLE];
  return [...(peer ? [original(dir, peer)] : []), ours(dir)];
}

export function ours(dir: string): Entrant {
  const config = join(dir, "facade.servers.json");
  writeFileSync(config, JSON.stringify({ t: { upstream: { builtin: "toolbox" }, used: ["*"] } }));
  const args = [resolve(ROOT, FACADE), "--config", config, "--server", "t"];
  return { name: "mcp-facade", complete: true, ...inProject(join(dir, "ours"), args) };
}

function original(dir: string, installedIn: string): Entrant {
  const root = resolve(installedIn, "node_modules/oh-my-claude-sisyphus");
  const { name, version } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
  return { name: `${name} ${version}`, ...inProject(join(dir, "original"), [join(root, "bridge/mcp-server.cjs")]) };
}

function inProject(dir: string, args: string[]): Pick<Entrant, "program" | "project"> {
  const [home, project] = [join(dir, "home"), join(dir, "project")];
  mkdirSync(home, { recursive: true });
  const PATH = [join(ROOT, "node_modules/.bin"), process.env.PATH].join(delimiter);
  const env = { PATH, HOME: home, USERPROFILE: home, MCP_FACADE_HOME: home };
  execFileSync("git", ["init", "--quiet", project], { env });
  return { project, program: { command: process.execPath, args, env } };
}
