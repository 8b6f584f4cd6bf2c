import { readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { type JsonNode, member } from "../../config/jsonc.ts";
import { absolutePath, type Origin } from "../../config/origin.ts";
import { childrenAt } from "../files/document.ts";
import { managedFolder } from "../folders.ts";
import { mentionsIn, mentionsUnder, prefixed } from "./mentions.ts";
import { ALLOW_LIST, keepAll, keepNamed, permissionRule, placeOf, type Rule, type RulePlace } from "./rule.ts";
import { parseFiles, parseTomlAt, pathsIn, shellFiles } from "./settings-files.ts";

const NAMING = { start: "mcp_", separator: "_" };

export function geminiAllows({ file }: JsonNode): RulePlace[] {
  return [allowedTools(file)];
}

export function geminiRules(root: JsonNode, projects: string[], origin: Origin): Rule[] {
  const { GEMINI_CLI_SYSTEM_SETTINGS_PATH: system, GEMINI_CLI_SYSTEM_DEFAULTS_PATH: defaults } = origin.env;
  const named = [system, defaults].flatMap((file) => (file ? absolutePath(file, origin) : []));
  const folders = [
    dirname(root.file),
    ...pathsIn(projects, ".gemini"),
    managedFolder("GeminiCli", "gemini-cli", origin),
  ];
  const allSettings = parseFiles([
    ...pathsIn(folders, "settings.json"),
    ...pathsIn([...folders.slice(-1), ...named.map(dirname)], "system-defaults.json"),
    ...named,
  ]);
  // A relative path starts in whichever folder Gemini CLI runs in.
  const policyPaths = allSettings
    .flatMap((settings) => [...childrenAt(settings, "policyPaths"), ...childrenAt(settings, "adminPolicyPaths")])
    .flatMap(({ text, file }) =>
      [origin.cwd, ...projects, dirname(file)].map((cwd) => absolutePath(text, { ...origin, cwd })),
    );
  const extensions = pathsIn(folders, "extensions").flatMap((at) => readdirSync(at).map((name) => join(at, name)));
  const mention = prefixed(NAMING.start, NAMING.separator);
  const trusted: Rule = (entry) =>
    entry.file === root.file && member(entry, "trust")?.text === "true"
      ? { effect: "rewrite", approval: { effect: "allow", tools: "*", place: allowedTools(root.file) } }
      : undefined;
  const settingsRules = (settings: JsonNode): Rule[] => [
    ...childrenAt(settings, "mcp", "allowed").map((name) => keepAll(name, ALLOW_LIST)),
    ...childrenAt(settings, "mcp", "excluded").map((name) => keepNamed(name, name.text, "it is excluded here")),
    // A bare name in this list may mean a tool of any server, so it is carried over as a `deny` for each.
    ...childrenAt(settings, "tools", "exclude")
      .filter(
        ({ text }) => /^[\w.-]+$/.test(text) && !/^(mcp_|run_shell_command$|web_fetch$|google_web_search$)/.test(text),
      )
      .map(excludedTool),
    ...childrenAt(settings, "tools", "allowed").map((place) => {
      const rewrite = settings.file === root.file ? allowedTools(root.file) : undefined;
      return permissionRule({
        place,
        effect: "allow",
        pattern: place.text,
        naming: NAMING,
        isShared: !rewrite,
        rewrite,
      });
    }),
    ...[
      ...childrenAt(settings, "tools").filter(({ key }) => key !== "allowed"),
      member(settings, "hooks"),
      member(settings, "agents"),
    ].flatMap((node) => mentionsUnder(node, mention)),
  ];
  const policyRule = (rule: JsonNode): Rule[] => {
    const server = member(rule, "mcpName");
    const annotations = member(rule, "toolAnnotations");
    const tools = [member(rule, "toolName"), ...childrenAt(rule, "toolName")].flatMap((name) => name?.text || []);
    const mayBeMcp = tools.length === 0 || tools.some((name) => /^(\*|mcp)/.test(name));
    if (!server && annotations && mayBeMcp && member(rule, "decision")?.text !== "allow")
      return [keepAll(annotations, "this policy judges tools by their annotations, and would see only the gateway's")];
    if (!server) return mentionsUnder(member(rule, "toolName"), mention);
    if (server.text !== "*") return [keepNamed(server, server.text, "this policy names it, and would stop matching")];
    return member(rule, "decision")?.text === "allow"
      ? []
      : [keepAll(server, "this policy is about every server's tools")];
  };
  return [
    trusted,
    ...allSettings.flatMap(settingsRules),
    ...parseFiles(pathsIn(folders.slice(0, 1), "mcp-server-enablement.json"))
      .flatMap((file) => file.children.filter((state) => member(state, "enabled")?.text === "false"))
      .map((state) => keepNamed(state, state.key, "it is switched off here")),
    ...parseTomlAt([...pathsIn([...folders, ...extensions], "policies"), ...new Set(policyPaths)])
      .flatMap((policy) => childrenAt(policy, "rule"))
      .flatMap(policyRule),
    ...mentionsIn(pathsIn(folders, "agents", "hooks"), mention),
    ...mentionsIn(shellFiles(origin), (line) => (line.includes("--allowed-mcp-server-names") ? () => true : undefined)),
  ];
}

/** Denies the tool without its prefix, since the server may get another name. */
function excludedTool({ text, file }: JsonNode): Rule {
  return ({ key }) => {
    const tools = text.startsWith(`${key}__`) ? text.slice(key.length + 2) : text;
    return { effect: "deny", tools, where: file };
  };
}

function allowedTools(file: string): RulePlace {
  return placeOf(file, ["tools", "allowed"], NAMING);
}
