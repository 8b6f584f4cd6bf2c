import { dirname, join } from "node:path";
import { type JsonNode, member } from "../../config/jsonc.ts";
import type { Origin } from "../../config/origin.ts";
import { childrenAt, nodeAt } from "../files/document.ts";
import { managedFolder } from "../places.ts";
import { bareName, DOUBLE_UNDERSCORE, filesAt, type Mention, mentionsIn, mentionsUnder, prefixed } from "./mentions.ts";
import {
  ALLOW_LIST,
  keepAll,
  keepNamed,
  listedPermissions,
  type Permission,
  permissionRule,
  type Rule,
} from "./rule.ts";
import { parseFiles, pathsIn } from "./settings-files.ts";

// Each reader gets the root of the host's file and the folders of the user's projects.

const QUOTED = bareName(`["']`, `["':]`);

export function cursorRules(root: JsonNode, projects: string[], origin: Origin): Rule[] {
  const folders = [dirname(root.file), ...pathsIn(projects, ".cursor")];
  const read = (files: string[], isShared: boolean): Rule[] =>
    parseFiles(files).flatMap((settings) =>
      listedPermissions(settings, { start: "Mcp(", separator: ":" }, isShared, (rule) => rule.replace(/\)$/, "")),
    );
  return [
    ...read(pathsIn(folders.slice(0, 1), "cli-config.json"), false),
    ...read(pathsIn(folders.slice(1), "cli.json"), true),
    ...opaqueHooks([...folders, managedFolder("Cursor", "cursor", origin)], "beforeMCPExecution"),
    ...mentionsIn(pathsIn(folders, "hooks.json", "hooks", "agents"), DOUBLE_UNDERSCORE),
    ...mentionsIn(pathsIn(folders, "hooks.json"), (line) => (/MCP:(?!\.?\*)/.test(line) ? () => true : undefined)),
  ];
}

export function vsCodeRules(root: JsonNode, projects: string[]): Rule[] {
  const user = dirname(root.file);
  const toolReference = bareName(String.raw`(?:["']|#tool:|^\s*-\s+)`, String.raw`/[\w*]`);
  const agentFiles = [
    join(user, "prompts"),
    ...pathsIn(pathsIn(projects, ".github"), "agents", "chatmodes", "prompts", "hooks"),
  ];
  const alwaysAsked = parseFiles([join(user, "settings.json"), ...pathsIn(projects, ".vscode/settings.json")])
    .flatMap((settings) => childrenAt(settings, "chat.tools.eligibleForAutoApproval"))
    .filter(({ key, text }) => text === "false" && key.includes("/"));
  return [
    ...alwaysAsked.map((tool) =>
      keepNamed(tool, tool.key.slice(0, tool.key.lastIndexOf("/")), "this rule asks about it"),
    ),
    ...mentionsIn(agentFiles, toolReference),
  ];
}

export function codexRules(root: JsonNode, projects: string[]): Rule[] {
  const folders = [dirname(root.file), ...pathsIn(projects, ".codex")];
  const managed = parseFiles(pathsIn(["/etc/codex"], "requirements.toml", "managed_config.toml", "config.toml"));
  const layers = [...childrenAt(root, "profiles"), ...parseTomlAt(pathsIn(folders, "agents"))];
  return [
    ...managed
      .flatMap((file) => member(file, "mcp_servers") ?? [])
      .map((list) => keepAll(list, "servers are managed here")),
    ...layers
      .flatMap((layer) => childrenAt(layer, "mcp_servers"))
      .map((entry) => keepNamed(entry, entry.key, "a profile or agent has its own settings for it")),
    ...mentionsIn(pathsIn(folders, "config.toml", "hooks.json", "hooks", "agents"), DOUBLE_UNDERSCORE),
  ];
}

export function geminiRules(root: JsonNode, projects: string[], origin: Origin): Rule[] {
  const folders = [
    dirname(root.file),
    ...pathsIn(projects, ".gemini"),
    managedFolder("GeminiCli", "gemini-cli", origin),
  ];
  const naming = { start: "mcp_", separator: "_" };
  const mention = prefixed(naming.start, naming.separator);
  const settingsRules = (settings: JsonNode): Rule[] => [
    ...childrenAt(settings, "mcp", "allowed").map((name) => keepAll(name, ALLOW_LIST)),
    ...childrenAt(settings, "mcp", "excluded").map((name) => keepNamed(name, name.text, "it is excluded here")),
    // A bare name in this list may be any server's tool, and the gateway can refuse that as well.
    ...childrenAt(settings, "tools", "exclude")
      .filter(
        ({ text }) => /^[\w.-]+$/.test(text) && !/^(mcp_|run_shell_command$|web_fetch$|google_web_search$)/.test(text),
      )
      .map(excludedTool),
    ...["tools", "hooks", "agents"].flatMap((key) => mentionsUnder(member(settings, key), mention)),
  ];
  const policyRule = (rule: JsonNode): Rule[] => {
    const server = member(rule, "mcpName");
    if (!server) return mentionsUnder(member(rule, "toolName"), mention);
    if (server.text !== "*") return [keepNamed(server, server.text, "this policy names it, and would stop matching")];
    return member(rule, "decision")?.text === "allow"
      ? []
      : [keepAll(server, "this policy is about every server's tools")];
  };
  return [
    ...parseFiles(pathsIn(folders, "settings.json")).flatMap(settingsRules),
    ...parseFiles(pathsIn(folders.slice(0, 1), "mcp-server-enablement.json"))
      .flatMap((file) => file.children.filter((state) => member(state, "enabled")?.text === "false"))
      .map((state) => keepNamed(state, state.key, "it is switched off here")),
    ...parseTomlAt(pathsIn(folders, "policies"))
      .flatMap((policy) => childrenAt(policy, "rule"))
      .flatMap(policyRule),
    ...mentionsIn(pathsIn(folders, "agents", "hooks"), mention),
  ];
}

export function windsurfRules(root: JsonNode, projects: string[], origin: Origin): Rule[] {
  const folders = [
    dirname(root.file),
    ...pathsIn(projects, ".windsurf", ".devin"),
    managedFolder("Windsurf", "windsurf", origin),
  ];
  return [
    ...opaqueHooks(folders, "pre_mcp_tool_use"),
    ...mentionsIn(pathsIn(folders, "config.json", "agents"), DOUBLE_UNDERSCORE),
    ...mentionsIn(pathsIn(folders, "hooks"), QUOTED),
  ];
}

export function zedRules(root: JsonNode): Rule[] {
  const effects: Record<string, Permission["effect"]> = { deny: "deny", allow: "allow" };
  const permissions = nodeAt(root, ["agent", "tool_permissions"]);
  const fallback = member(permissions, "default");
  return [
    ...(fallback?.text === "deny" ? [keepAll(fallback, "tools are denied unless listed, and so the gateway's")] : []),
    ...childrenAt(permissions, "tools").map((tool) => {
      const effect = (tool.children.length === 1 && effects[member(tool, "default")?.text ?? ""]) || "ask";
      const naming = { start: "mcp:", separator: ":" };
      return permissionRule({ place: tool, effect, pattern: tool.key, naming, isShared: false });
    }),
    ...childrenAt(root, "agent", "profiles")
      .flatMap((profile) => childrenAt(profile, "context_servers"))
      .map((entry) => keepNamed(entry, entry.key, "a profile picks among its tools")),
  ];
}

export function openCodeRules(root: JsonNode, projects: string[], origin: Origin): Rule[] {
  const names = ["opencode.json", "opencode.jsonc"];
  const folders = [dirname(root.file), ...pathsIn(projects, ".opencode")];
  const others = parseFiles(
    pathsIn([...folders, ...projects, managedFolder("opencode", "opencode", origin)], ...names),
  ).filter(({ file }) => file !== root.file);
  const agents = [root, ...others].flatMap((file) => [...childrenAt(file, "agent"), ...childrenAt(file, "agents")]);
  const read = (scope: JsonNode): Rule[] =>
    [...childrenAt(scope, "tools"), ...childrenAt(scope, "permission"), ...childrenAt(scope, "permissions")].map(
      (rule) => {
        const said = (member(rule, "effect") ?? rule).text;
        const effect = ["false", "deny"].includes(said) ? "deny" : ["true", "allow"].includes(said) ? "allow" : "ask";
        const pattern = member(rule, "action")?.text ?? rule.key;
        // The last rule that matches wins, so an allow rule may be an exception to a deny rule.
        const isShared = scope !== root || effect === "allow";
        return permissionRule({ place: rule, effect, pattern, naming: { start: "", separator: "_" }, isShared });
      },
    );
  const toolKey: Mention = (line) => {
    const key = /^\s*(?:(?:- )?action: *)?["']?([\w.-]+[_*])/.exec(line)?.[1];
    return key ? (server) => key.startsWith(`${server}_`) || key === `${server}*` : undefined;
  };
  return [...[root, ...others, ...agents].flatMap(read), ...mentionsIn(pathsIn(folders, "agent", "agents"), toolKey)];
}

/** A hook that runs on every MCP call may test any tool's name, so it keeps every server in its host. */
function opaqueHooks(folders: string[], event: string): Rule[] {
  return parseFiles(pathsIn(folders, "hooks.json"))
    .flatMap((file) => childrenAt(file, "hooks", event))
    .map((hook) => keepAll(hook, "this hook judges MCP calls by tool, and would see only the gateway's"));
}

/** Denies the tool without its prefix, since the server may get another name. */
function excludedTool({ text, file }: JsonNode): Rule {
  return ({ key }) => {
    const tools = text.startsWith(`${key}__`) ? text.slice(key.length + 2) : text;
    return { effect: "deny", tools, where: file };
  };
}

/** The TOML files at any depth below these paths. */
function parseTomlAt(paths: string[]): JsonNode[] {
  return parseFiles(paths.flatMap(filesAt).filter((file) => file.endsWith(".toml")));
}
