import { dirname, join } from "node:path";
import { type JsonNode, member, remarkAt } from "../../config/jsonc.ts";
import type { Origin } from "../../config/origin.ts";
import type { ToolDefinition } from "../../wire/protocol.ts";
import { childrenAt } from "../files/document.ts";
import { DOUBLE_UNDERSCORE, mentionsIn } from "./mentions.ts";
import { keepAll, keepNamed, type Rule, type RulePlace, type Verdict } from "./rule.ts";
import { parseFiles, parseTomlAt, pathsIn } from "./settings-files.ts";

export function codexRules(root: JsonNode, projects: string[], { env }: Origin): Rule[] {
  const folders = [dirname(root.file), ...pathsIn(projects, ".codex")];
  const programData = env.ProgramData ?? (process.platform === "win32" ? "C:\\ProgramData" : undefined);
  const system = programData ? join(programData, "OpenAI", "Codex") : "/etc/codex";
  const managed = parseFiles([
    ...pathsIn([system], "requirements.toml", "managed_config.toml", "config.toml"),
    join(dirname(root.file), "managed_config.toml"),
  ]);
  const layers = [...childrenAt(root, "profiles"), ...parseTomlAt(pathsIn(folders, "agents"))];
  return [
    approvalModes,
    ...managed
      .flatMap((file) => member(file, "mcp_servers") ?? [])
      .map((list) => keepAll(list, "servers are managed here")),
    ...layers
      .flatMap((layer) => childrenAt(layer, "mcp_servers"))
      .map((entry) => keepNamed(entry, entry.key, "a profile or agent has its own settings for it")),
    ...mentionsIn(pathsIn(folders, "config.toml", "hooks.json", "hooks", "agents"), DOUBLE_UNDERSCORE),
  ];
}

/** In its default mode, Codex asks about a tool unless it only reads, or is harmless and stays on this machine. */
export function codexRunsUnasked({ annotations }: ToolDefinition): boolean {
  return (
    annotations?.readOnlyHint !== true && annotations?.destructiveHint === false && annotations.openWorldHint === false
  );
}

function approvalModes(entry: JsonNode): Verdict[] {
  const own = childrenAt(entry, "tools").flatMap((tool) => {
    const mode = member(tool, "approval_mode")?.text;
    return mode ? [{ tools: tool.key, mode, except: [] }] : [];
  });
  const mode = member(entry, "default_tools_approval_mode")?.text;
  if (mode === "prompt" && own.some((tool) => tool.mode !== mode)) {
    return [{ effect: "keep", where: remarkAt(entry, 'it asks about all but some tools, which "confirm" cannot say') }];
  }
  return [...own, { tools: "*", mode, except: own.map(({ tools }) => tools) }].flatMap(({ mode, ...which }) => {
    if (mode !== "approve" && mode !== "prompt") return [];
    const place: RulePlace = { path: ["tools"], spell: (_server, tool) => tool, value: { approval_mode: mode } };
    return { effect: "rewrite", approval: { effect: mode === "approve" ? "allow" : "ask", ...which, place } };
  });
}
