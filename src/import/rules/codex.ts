import { existsSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { type JsonNode, member, remarkAt } from "../../config/jsonc.ts";
import type { Origin } from "../../config/origin.ts";
import type { ToolDefinition } from "../../wire/protocol.ts";
import { childrenAt } from "../files/document.ts";
import { TOML } from "../files/toml.ts";
import { managedPreferences } from "./device-policies.ts";
import { bareName, DOUBLE_UNDERSCORE, mentionsIn, mentionsUnder } from "./mentions.ts";
import { keepAll, keepNamed, type Rule, type RulePlace, type Verdict } from "./rule.ts";
import { parseFiles, parseTomlAt, pathsIn, shellFiles } from "./settings-files.ts";

export function codexRules(root: JsonNode, projects: string[], origin: Origin): Rule[] {
  const home = dirname(root.file);
  const folders = [home, ...pathsIn(projects, ".codex")];
  const managed = managedLayers(home, origin);
  const profiles = existsSync(home) ? readdirSync(home).filter((name) => name.endsWith(".config.toml")) : [];
  const layers = [
    ...childrenAt(root, "profiles"),
    ...parseFiles(pathsIn([home], ...profiles)),
    ...parseTomlAt(pathsIn(folders, "agents")),
  ];
  return [
    approvalModes,
    ...managed
      .flatMap((file) => member(file, "mcp_servers") ?? [])
      .map((list) => keepAll(list, "servers are managed here")),
    ...layers
      .flatMap((layer) => childrenAt(layer, "mcp_servers"))
      .map((entry) => keepNamed(entry, entry.key, "a profile or agent has its own settings for it")),
    ...managed.flatMap((layer) => mentionsUnder(layer, DOUBLE_UNDERSCORE)),
    ...mentionsIn(pathsIn(folders, "config.toml", "hooks.json", "hooks", "agents", ...profiles), DOUBLE_UNDERSCORE),
    ...mentionsIn(
      shellFiles(origin),
      bareName(String.raw`mcp_servers\."?`, String.raw`"?\.(?:enabled|disabled_tools|default_tools|tools\.)`),
    ),
  ];
}

/** The administrator's settings: in files, by MDM, and in Codex's copy of those that the account has. */
function managedLayers(home: string, origin: Origin): JsonNode[] {
  const programData = origin.env.ProgramData ?? (process.platform === "win32" ? "C:\\ProgramData" : undefined);
  const system = programData ? join(programData, "OpenAI", "Codex") : "/etc/codex";
  const contentsOf = (node: JsonNode): JsonNode[] =>
    node.key === "contents" && node.type === "string" ? [node] : node.children.flatMap(contentsOf);
  return [
    ...parseFiles([
      ...pathsIn([system], "requirements.toml", "managed_config.toml", "config.toml"),
      join(home, "managed_config.toml"),
    ]),
    ...managedPreferences(["com.openai.codex"], origin)
      .flatMap(({ children }) => children.filter(({ key }) => key.endsWith("_toml_base64")))
      .map(({ text, file }) => TOML.parse(Buffer.from(text, "base64").toString(), file)),
    ...parseFiles(pathsIn([home], "cloud-config-bundle-cache.json", "cloud-requirements-cache.json"))
      .flatMap(contentsOf)
      .map(({ text, file }) => TOML.parse(text, file)),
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
