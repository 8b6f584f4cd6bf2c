import { existsSync } from "node:fs";
import { readFile, realpath } from "node:fs/promises";
import { dirname, isAbsolute, join, parse } from "node:path";
import { fileStamp } from "../../disk/stamp.ts";
import { isRecord } from "../../text/record.ts";
import type { ToolContext, ToolOrigin } from "../../tools/tool.ts";
import { perServer } from "../per-server.ts";
import { findProgram, findProjectProgram, programFolders } from "../programs.ts";
import { type Language, NATIVE_TYPESCRIPT, type ServerSpec } from "./languages.ts";

/** All that it takes to start a language server for one workspace. */
export interface LspLaunch {
  language: Language;
  spec: ServerSpec;
  command: string;
  args: string[];
  root: string;
  initializationOptions: object;
  /** Answers to `workspace/configuration`, by section. */
  configuration: Readonly<Record<string, unknown>>;
}

/** The last choice for each language and workspace, with the state of the folders that it was made from. */
const choicesOf = perServer(() => new Map<string, { basis: string; launch: LspLaunch }>());

/** Picks among the installed servers, a project's own first. Throws, with what to install, if there is none. */
export async function launchFor(language: Language, root: string, context: ToolContext): Promise<LspLaunch> {
  const { origin } = context;
  const choices = choicesOf(context);
  const key = `${language.id}\0${root}`;
  const basis = JSON.stringify([origin.env.OMC_PYTHON_LSP, programFolders(root, origin).map(fileStamp)]);
  const last = choices.get(key);
  if (last?.basis === basis) return last.launch;
  const launch = await choose(language, root, origin);
  choices.set(key, { basis, launch });
  return launch;
}

async function choose(language: Language, root: string, origin: ToolOrigin): Promise<LspLaunch> {
  const { config = {} } = language;
  const servers = config.command ? [specOf(config.command, language)] : await candidates(language, root, origin);
  for (const find of [findProjectProgram, findProgram]) {
    for (const spec of servers) {
      const isPath = config.command && isAbsolute(config.command);
      const command = isPath
        ? existsSync(config.command ?? "") && config.command
        : await find(config.command ?? spec.program, root, origin);
      if (!command) continue;
      const pythonPath = language.id === "python" && (await findProjectProgram("python", root, origin));
      const configuration = merged(pythonPath ? { python: { pythonPath } } : language.configuration, config.settings);
      const initializationOptions = merged(spec.initializationOptions, config.initializationOptions);
      return { language, spec, command, args: config.args ?? spec.args, root, configuration, initializationOptions };
    }
  }
  const programs = config.command ?? servers.map((spec) => spec.program).join(" or ");
  throw new Error(`${language.name} needs ${programs}, which was not found. Install: ${language.install}`);
}

/** A configured program that we know by name keeps its usual arguments and handling. */
function specOf(command: string, { servers }: Language): ServerSpec {
  const program = parse(command).name;
  return servers.find((spec) => spec.program === program) ?? { program, args: [] };
}

function merged(base: object = {}, over: object = {}): Record<string, unknown> {
  const all = new Map(Object.entries(base));
  for (const [key, value] of Object.entries(over)) {
    all.set(key, isRecord(value) && isRecord(all.get(key)) ? merged(all.get(key), value) : value);
  }
  return Object.fromEntries(all);
}

async function candidates(language: Language, root: string, origin: ToolOrigin): Promise<readonly ServerSpec[]> {
  // TypeScript 7 has no tsserver, without which typescript-language-server cannot start.
  if (language.id === "typescript" && (await typescriptMajor(root, origin)) >= 7) return [NATIVE_TYPESCRIPT];
  const wanted = language.id === "python" && origin.env.OMC_PYTHON_LSP?.trim().toLowerCase();
  if (!wanted) return language.servers;
  const named = language.servers.filter((spec) => spec.program.replace("-langserver", "") === wanted);
  if (named.length === 0) throw new Error(`OMC_PYTHON_LSP is "${wanted}"; expected basedpyright, pyright, ty or pylsp`);
  return named;
}

async function typescriptMajor(root: string, origin: ToolOrigin): Promise<number> {
  const tsc = await findProgram("tsc", root, origin);
  if (!tsc) return 0;
  // A shim in node_modules/.bin, a global shim on Windows, or a link into the package.
  const manifest = ["../typescript", "node_modules/typescript"]
    .map((folder) => join(dirname(tsc), folder))
    .concat(join(await realpath(tsc), "../.."))
    .map((folder) => join(folder, "package.json"))
    .find((path) => existsSync(path));
  // A syntax error would quote the file, which may be a link to anywhere.
  return manifest ? Number(/"version"\s*:\s*"(\d+)/.exec(await readFile(manifest, "utf8"))?.[1] ?? 0) : 0;
}
