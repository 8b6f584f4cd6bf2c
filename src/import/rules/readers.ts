import { dirname, join } from "node:path";
import { type JsonNode, member, plainValue } from "../../config/jsonc.ts";
import type { Origin } from "../../config/origin.ts";
import { childrenAt, nodeAt } from "../files/document.ts";
import { managedFolder } from "../folders.ts";
import { managedPreferences, registryPolicies } from "./device-policies.ts";
import { bareName, DOUBLE_UNDERSCORE, type Mention, mentionsIn } from "./mentions.ts";
import {
  keepAll,
  keepNamed,
  listedPermissions,
  type Permission,
  permissionRule,
  placeOf,
  type Rule,
  type RulePlace,
  type Verdict,
} from "./rule.ts";
import { parseFiles, pathsIn } from "./settings-files.ts";

// Each reader gets the root of the host's file and the folders of the user's projects.

const QUOTED = bareName(`["']`, `["':]`);

const CURSOR_CLI = { start: "Mcp(", separator: ":", end: ")", hasAnyServer: true };
const CURSOR_EDITOR = { start: "", separator: ":", hasAnyServer: true };
const ZED = { start: "mcp:", separator: ":" };
const OPENCODE = { start: "", separator: "_" };

/** Only lists that are there: a new `mcpAllowlist` would replace the one in Cursor's own window. */
export function cursorAllows({ file }: JsonNode): RulePlace[] {
  return [
    placeOf(join(dirname(file), "cli-config.json"), ["permissions", "allow"], CURSOR_CLI),
    placeOf(join(dirname(file), "permissions.json"), ["mcpAllowlist"], CURSOR_EDITOR),
  ].filter((place) => parseFiles([place.file ?? ""]).some((root) => nodeAt(root, place.path)));
}

export function zedAllows({ file }: JsonNode): RulePlace[] {
  return [placeOf(file, ["agent", "tool_permissions", "tools"], ZED, { default: "allow" })];
}

/** OpenCode runs every tool unasked unless a rule says otherwise. */
export function openCodeAllows(root: JsonNode): RulePlace[] {
  return nodeAt(root, ["permission", "*"])?.text === "ask"
    ? [placeOf(root.file, ["permission"], OPENCODE, "allow")]
    : [];
}

/** The tools that an entry itself lists as approved. */
export function approvedInEntry(entry: JsonNode): Verdict[] {
  return ["alwaysAllow", "autoApprove"].flatMap((key) =>
    childrenAt(entry, key).map(({ text }): Verdict => {
      const place: RulePlace = { path: [key], spell: (_server, tool) => tool };
      return { effect: "rewrite", approval: { effect: "allow", tools: text, place } };
    }),
  );
}

export function cursorRules(root: JsonNode, projects: string[], origin: Origin): Rule[] {
  const folders = [dirname(root.file), ...pathsIn(projects, ".cursor")];
  const read = (files: string[], isShared: boolean): Rule[] =>
    parseFiles(files).flatMap((settings) => listedPermissions(settings, CURSOR_CLI, isShared));
  const allowlists = parseFiles(pathsIn(folders, "permissions.json"))
    .flatMap((file) => childrenAt(file, "mcpAllowlist"))
    .map((place) => {
      const isShared = dirname(place.file) !== folders[0];
      const rewrite = isShared ? undefined : placeOf(place.file, ["mcpAllowlist"], CURSOR_EDITOR);
      return permissionRule({ place, effect: "allow", pattern: place.text, naming: CURSOR_EDITOR, isShared, rewrite });
    });
  return [
    ...allowlists,
    ...read(pathsIn(folders.slice(0, 1), "cli-config.json"), false),
    ...read(pathsIn(folders.slice(1), "cli.json"), true),
    ...opaqueHooks([...folders, managedFolder("Cursor", "cursor", origin)], "beforeMCPExecution"),
    ...mentionsIn(pathsIn(folders, "hooks.json", "hooks", "agents"), DOUBLE_UNDERSCORE),
    ...mentionsIn(pathsIn(folders, "hooks.json"), (line) => (/MCP:(?!\.?\*)/.test(line) ? () => true : undefined)),
  ];
}

export function vsCodeRules(root: JsonNode, projects: string[], origin: Origin): Rule[] {
  const user = dirname(root.file);
  const toolReference = bareName(String.raw`(?:["']|#tool:|^\s*-\s+)`, String.raw`/[\w*]`);
  const agentFiles = [
    join(user, "prompts"),
    ...pathsIn(pathsIn(projects, ".github"), "agents", "chatmodes", "prompts", "hooks"),
  ];
  const allSettings = parseFiles([join(user, "settings.json"), ...pathsIn(projects, ".vscode/settings.json")]);
  const policies = [
    ...parseFiles([
      "/etc/vscode/policy.json",
      join(managedFolder("GitHubCopilot", "github-copilot", origin), "managed-settings.json"),
    ]),
    ...managedPreferences(["com.microsoft.VSCode", "com.microsoft.VSCodeInsiders", "com.github.copilot"], origin),
    ...registryPolicies(["Microsoft\\VSCode", "Microsoft\\VSCodeInsiders", "GitHubCopilot"], origin),
  ];
  const topLevel = [...allSettings, ...policies].flatMap(({ children }) => children);
  const registryOnly = topLevel.filter(
    ({ key, text }) => /^(chat\.mcp\.access|ChatMCP)$/.test(key) && text === "registry",
  );
  const serverLists = topLevel
    .filter(({ key }) => /^(chat\.mcp\.|chat)?(allowed|denied)(mcp)?servers$/i.test(key))
    .filter((list) => !/^(null|""|"?\[\]"?)$/.test(JSON.stringify(plainValue(list))));
  const alwaysAsked = allSettings
    .flatMap((settings) => childrenAt(settings, "chat.tools.eligibleForAutoApproval"))
    .filter(({ key, text }) => text === "false" && key.includes("/"));
  return [
    ...registryOnly.map((access) => keepAll(access, "only a registry's servers may run, and the gateway is not one")),
    ...serverLists.map((list) =>
      keepAll(list, "this list says which servers may run, and the gateway would get around it"),
    ),
    ...alwaysAsked.map((tool) =>
      keepNamed(tool, tool.key.slice(0, tool.key.lastIndexOf("/")), "this rule asks about it"),
    ),
    ...mentionsIn(agentFiles, toolReference),
  ];
}

export function windsurfRules(root: JsonNode, projects: string[], origin: Origin): Rule[] {
  const folders = [
    dirname(root.file),
    ...pathsIn(projects, ".windsurf", ".devin"),
    managedFolder("Windsurf", "windsurf", origin),
  ];
  return [
    approvedInEntry,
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
      const [rewrite] = effect === "allow" ? zedAllows(root) : [];
      return permissionRule({ place: tool, effect, pattern: tool.key, naming: ZED, isShared: false, rewrite });
    }),
    ...childrenAt(root, "agent", "profiles")
      .flatMap((profile) => childrenAt(profile, "context_servers"))
      .map((entry) => keepNamed(entry, entry.key, "a profile picks among its tools")),
  ];
}

export function openCodeRules(root: JsonNode, projects: string[], origin: Origin): Rule[] {
  const names = ["opencode.json", "opencode.jsonc"];
  const folders = [dirname(root.file), ...pathsIn(projects, ".opencode")];
  const others = parseFiles(pathsIn([...folders, ...projects, managedFolder("opencode", "opencode", origin)], ...names))
    .filter(({ file }) => file !== root.file)
    .concat(managedPreferences(["ai.opencode.managed"], origin));
  const agents = [root, ...others].flatMap((file) => [...childrenAt(file, "agent"), ...childrenAt(file, "agents")]);
  const hasDenials = [...childrenAt(root, "tools"), ...childrenAt(root, "permission")].some(
    ({ key, text }) => /[_*]/.test(key) && ["false", "deny"].includes(text),
  );
  const read = (scope: JsonNode): Rule[] =>
    [...childrenAt(scope, "tools"), ...childrenAt(scope, "permission"), ...childrenAt(scope, "permissions")].map(
      (rule) => {
        const said = (member(rule, "effect") ?? rule).text;
        const effect = ["false", "deny"].includes(said) ? "deny" : ["true", "allow"].includes(said) ? "allow" : "ask";
        const pattern = member(rule, "action")?.text ?? rule.key;
        // The last rule that matches wins, so an allow rule may be an exception to a deny rule.
        const isPlain = effect === "allow" && childrenAt(root, "permission").includes(rule) && !hasDenials;
        const [rewrite] = isPlain ? [placeOf(root.file, ["permission"], OPENCODE, "allow")] : [];
        const isShared = scope !== root || effect === "allow";
        return permissionRule({ place: rule, effect, pattern, naming: OPENCODE, isShared, rewrite });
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
