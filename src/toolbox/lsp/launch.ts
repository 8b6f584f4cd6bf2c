import { existsSync } from "node:fs";
import { readFile, realpath } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { ToolOrigin } from "../../tools/tool.ts";
import { findProgram, findProjectProgram } from "../programs.ts";
import { type Language, NATIVE_TYPESCRIPT, PYTHON, type ServerSpec, TYPESCRIPT } from "./languages.ts";

/** All that it takes to start a language server for one workspace. */
export interface LspLaunch {
  language: Language;
  spec: ServerSpec;
  command: string;
  root: string;
  /** Answers to `workspace/configuration`, by section. */
  configuration: Readonly<Record<string, object>>;
}

/** Picks among the installed servers, a project's own first. Throws, with what to install, if there is none. */
export async function launchFor(language: Language, root: string, origin: ToolOrigin): Promise<LspLaunch> {
  const servers = await candidates(language, root, origin);
  for (const find of [findProjectProgram, findProgram]) {
    for (const spec of servers) {
      const command = await find(spec.program, root, origin);
      if (!command) continue;
      const pythonPath = language === PYTHON && (await findProjectProgram("python", root, origin));
      const configuration = pythonPath ? { python: { pythonPath } } : (language.configuration ?? {});
      return { language, spec, command, root, configuration };
    }
  }
  const programs = servers.map((spec) => spec.program).join(" or ");
  throw new Error(`${language.name} needs ${programs}, which was not found. Install: ${language.install}`);
}

async function candidates(language: Language, root: string, origin: ToolOrigin): Promise<readonly ServerSpec[]> {
  // TypeScript 7 has no tsserver, without which typescript-language-server cannot start.
  if (language === TYPESCRIPT && (await typescriptMajor(root, origin)) >= 7) return [NATIVE_TYPESCRIPT];
  const wanted = language === PYTHON && origin.env.OMC_PYTHON_LSP?.trim().toLowerCase();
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
  return manifest ? Number.parseInt(JSON.parse(await readFile(manifest, "utf8")).version, 10) : 0;
}
