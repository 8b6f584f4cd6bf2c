import type { Environment } from "../config/origin.ts";
import type { LanguageServers } from "../config/types.ts";
import type { ToolDeclaration } from "../tools/tool.ts";
import { astTools } from "./ast/tools.ts";
import { interopTools } from "./interop/tools.ts";
import { lspTools } from "./lsp/tools.ts";
import { notepadTools } from "./notepad/tools.ts";
import { projectMemoryTools } from "./project-memory/tools.ts";
import { pythonTools } from "./python/tools.ts";
import { sharedMemoryTools } from "./shared-memory/tools.ts";
import { skillTools } from "./skills/tools.ts";
import { stateTools } from "./state/tools.ts";
import { traceTools } from "./trace/tools.ts";

/** The tools of each category after `lsp`, in the order in which they are listed. */
const CATEGORIES: Readonly<Record<string, readonly ToolDeclaration[]>> = {
  ast: astTools,
  python: pythonTools,
  state: stateTools,
  notepad: notepadTools,
  "project-memory": projectMemoryTools,
  "shared-memory": sharedMemoryTools,
  skills: skillTools,
  trace: traceTools,
  interop: interopTools,
};

/** Other names that `OMC_DISABLE_TOOLS` knows a category by. */
const ALIASES: Readonly<Record<string, string>> = { "python-repl": "python", memory: "project-memory" };

/** The built-in tools that the environment leaves switched on. */
export function toolboxTools(env: Environment, languageServers: LanguageServers = {}): ToolDeclaration[] {
  const names = (env.OMC_DISABLE_TOOLS ?? "").split(",").map((name) => name.trim().toLowerCase());
  const disabled = new Set(names.map((name) => ALIASES[name] ?? name));
  if (env.OMC_INTEROP_TOOLS_ENABLED !== "1") disabled.add("interop");
  const enabled = Object.entries({ lsp: lspTools(languageServers), ...CATEGORIES }).filter(
    ([category]) => !disabled.has(category),
  );
  return enabled.flatMap(([category, tools]) => tools.map((tool) => ({ ...tool, category })));
}
