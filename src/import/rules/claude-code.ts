import { join } from "node:path";
import { globMatcher } from "../../config/glob.ts";
import { type JsonNode, member, parseJsonc, plainValue } from "../../config/jsonc.ts";
import type { Origin } from "../../config/origin.ts";
import { childrenAt } from "../files/document.ts";
import { managedFolder, userFolder } from "../folders.ts";
import { managedPreferences, registryPolicies, WSL_DRIVE } from "./device-policies.ts";
import { bareName, DOUBLE_UNDERSCORE, filesAt, mentionsIn, mentionsUnder } from "./mentions.ts";
import {
  ALLOW_LIST,
  keepAll,
  keepIf,
  keepNamed,
  listedPermissions,
  placeOf,
  type Rule,
  type RulePlace,
} from "./rule.ts";
import { parseFiles, pathsIn, shellFiles } from "./settings-files.ts";

const NAMING = { start: "mcp__", separator: "__" };

export function claudeCodeAllows(_root: JsonNode, origin: Origin): RulePlace[] {
  return [placeOf(join(settingsFolders(origin)[0], "settings.json"), ["permissions", "allow"], NAMING)];
}

/** The variables that Claude Code's settings add to its environment. */
export function claudeCodeVariables(origin: Origin): Record<string, string> {
  try {
    const all = [...parseFiles(pathsIn([settingsFolders(origin)[0]], "settings.json")), ...managedSettings(origin)];
    const variables = all.flatMap((settings) => childrenAt(settings, "env"));
    return Object.fromEntries(variables.map(({ key, text }) => [key, text]));
  } catch {
    // Reading the rules reports such a file.
    return {};
  }
}

function settingsFolders(origin: Origin): [user: string, managed: string] {
  return [userFolder("CLAUDE_CONFIG_DIR", ".claude", origin), managedFolder("ClaudeCode", "claude-code", origin)];
}

/** The administrator's settings from every source, the highest last. Claude Code may use only that, or merge them. */
function managedSettings(origin: Origin): JsonNode[] {
  const [user, managed] = settingsFolders(origin);
  const inFolder = (folder: string): JsonNode[] =>
    parseFiles(pathsIn([folder], "managed-settings.json", "managed-settings.d").flatMap(filesAt));
  const inRegistry = (fromWsl: boolean): JsonNode[] =>
    registryPolicies(["ClaudeCode"], origin, fromWsl)
      .flatMap(({ children }) => children.filter(({ key }) => key.toLowerCase() === "settings"))
      .map(({ text, file }) => parseJsonc(text, file));
  const ofWindows =
    process.platform === "linux" ? [...inFolder(join(WSL_DRIVE, "Program Files/ClaudeCode")), ...inRegistry(true)] : [];
  return [
    ...inFolder(managed),
    ...(ofWindows.some((each) => member(each, "wslInheritsWindowsSettings")?.text === "true") ? ofWindows : []),
    ...[...managedPreferences(["com.anthropic.claudecode"], origin), ...inRegistry(false)].reverse(),
    ...parseFiles(pathsIn([user], "remote-settings.json")),
  ];
}

export function claudeCodeRules(root: JsonNode, projects: string[], origin: Origin): Rule[] {
  const [user, managed] = settingsFolders(origin);
  const folders = [user, ...pathsIn(projects, ".claude")];
  const policies = managedSettings(origin);
  const shared = [...policies, ...parseFiles(pathsIn(folders.slice(1), "settings.json"))];
  return [
    ...parseFiles([join(managed, "managed-mcp.json")]).map((file) =>
      keepAll(file, "the servers are fixed by this file"),
    ),
    ...parseFiles(pathsIn([user], "settings.json")).flatMap((settings) => claudeSettings(settings, false)),
    ...parseFiles(pathsIn(folders, "settings.local.json")).flatMap((settings) => claudeSettings(settings, true, true)),
    ...policies
      .flatMap((settings) => member(settings, "policyHelper") ?? [])
      .map((helper) => keepAll(helper, "this program makes the administrator's rules, which may deny it")),
    ...mentionsIn(shellFiles(origin), DOUBLE_UNDERSCORE),
    ...shared.flatMap((settings) => claudeSettings(settings, true)),
    ...childrenAt(root, "projects")
      .flatMap((project) => [
        ...childrenAt(project, "disabledMcpServers"),
        ...childrenAt(project, "disabledMcpjsonServers"),
      ])
      .map((name) => keepNamed(name, name.text, "it is switched off in one project")),
    ...mentionsIn(pathsIn(folders, "agents", "commands", "skills", "hooks", "plugins/cache"), DOUBLE_UNDERSCORE),
    // An agent's `mcpServers` lists names alone.
    ...mentionsIn(
      pathsIn(folders, "agents"),
      bareName(String.raw`^\s*-\s+|^mcpServers:.*[\s["']`, String.raw`\s*$|["',\]]`),
    ),
  ];
}

function claudeSettings(settings: JsonNode, isShared: boolean, isUsers = !isShared): Rule[] {
  const allowList = member(settings, "allowedMcpServers");
  return [
    ...(allowList ? [keepAll(allowList, ALLOW_LIST)] : []),
    ...childrenAt(settings, "deniedMcpServers").map((denial) =>
      keepIf(denial, "this rule denies the whole server", (entry) => isDeniedBy(denial, entry)),
    ),
    ...childrenAt(settings, "disabledMcpjsonServers").map((name) =>
      keepNamed(name, name.text, "it is switched off here"),
    ),
    ...listedPermissions(settings, NAMING, isShared, isUsers),
    ...mentionsUnder(member(settings, "hooks"), DOUBLE_UNDERSCORE),
  ];
}

function isDeniedBy(denial: JsonNode, entry: JsonNode): boolean {
  // Windows prints the registry in a code page of its own, so a rule with other letters than ASCII may mean any server.
  if (denial.file.startsWith("HKEY_") && /[^ -~]|\?\?/.test(JSON.stringify(plainValue(denial)))) return true;
  const url = member(entry, "url")?.text;
  const urlPattern = member(denial, "serverUrl")?.text;
  if (url && urlPattern) return url.includes("${") || globMatcher([`${urlPattern.replace(/\/\*$/, "")}*`])(url);
  const command = [member(entry, "command"), ...childrenAt(entry, "args")].map((word) => word?.text).join(" ");
  const denied = childrenAt(denial, "serverCommand")
    .map(({ text }) => text)
    .join(" ");
  return denied ? command === denied || command.includes("${") : member(denial, "serverName")?.text === entry.key;
}
