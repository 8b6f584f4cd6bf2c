import { join, parse } from "node:path";
import type { JsonNode } from "../config/jsonc.ts";
import type { Environment, Origin } from "../config/origin.ts";
import type { ToolDefinition } from "../wire/protocol.ts";
import * as forms from "./entry-forms.ts";
import type { Values } from "./files/document.ts";
import { applicationFolder, packagedFolders, portableFolder, userFolder, vsCodeFolders, xdgFolder } from "./folders.ts";
import { fromOmp, ompCredentialId, ompValue } from "./omp/entry.ts";
import { hostsLoadedBy, isOmpInUse, ompFiles, ompRules } from "./omp/settings.ts";
import { claudeCodeAllows, claudeCodeRules, claudeCodeVariables } from "./rules/claude-code.ts";
import { codexRules, codexRunsUnasked } from "./rules/codex.ts";
import { geminiAllows, geminiRules } from "./rules/gemini.ts";
import * as readers from "./rules/readers.ts";
import type { Rule, RulePlace } from "./rules/rule.ts";
import { cursorSwitches } from "./switches/cursor.ts";
import type { SwitchContext, Switches } from "./switches/state.ts";
import { vsCodeSwitches } from "./switches/vscode.ts";
import { type Part, SYNTAX } from "./template.ts";

/** All that differs from one host to the next. */
export interface Host {
  /** What `--host` takes. */
  id: string;
  title: string;
  /** Its user-level files. */
  files(origin: Origin): string[];
  /** It merges those files, so only one of them can hold the gateway. */
  mergesFiles?: boolean;
  /** Where the servers are in such a file: the first of these that is there. */
  sections: string[][];
  /** Its files in a project's folder. */
  projectFiles: string[];
  variables: RegExp;
  /** How an entry names a variable that the host is to pass on. Codex has a list for that. */
  reference?: ((name: string) => string) | "env_vars";
  /** It withholds the variables that look like secrets, unless an entry names them. */
  withholdsSecrets?: boolean;
  /** Whether a server gets the host's environment, and not just a few variables. */
  passesEnvironment: boolean;
  /** It is mostly started from a shell, whose PATH may differ from project to project. */
  keepsPath?: boolean;
  expandsTilde?: boolean;
  /** Whether the gateway can ask the user through it, as `confirm` does. */
  canAsk?: boolean;
  /** An entry's key for the time that a call may take, its unit, and the time that holds without it. */
  timeout?: [key: string, unitMs: number, defaultMs: number];
  /** The folder that it starts servers in, if that is not the project's. */
  folder?(origin: Origin): string;
  /** The variables that its settings add to the environment that it was started in. */
  ownVariables?(origin: Origin): Record<string, string>;
  /** What differs from this description under the user's settings. */
  variant?(origin: Origin): Partial<Host>;
  /** What a value in `env` or `headers` stands for, if it is not text with variables. */
  indirectValue?(text: string, key: string, env: Environment): Part[] | undefined;
  /** The other hosts whose user-level servers it loads beside those in this file. */
  loads?(file: string, origin: Origin): string[];
  /** Whether it runs although this file is missing. */
  runsWithout?(file: string): boolean;
  /** The `credentialId` of its own login to a server. */
  credentialId?(url: string): string;
  /** Where to allow the gateway's read-only tools. */
  allows?(root: JsonNode, origin: Origin): RulePlace[];
  /** It runs a read-only tool without a question or a rule. */
  trustsReadOnly?: boolean;
  /** The other tools that it runs that way. */
  runsUnasked?(tool: ToolDefinition): boolean;
  /** It hides tools behind a search of its own, so their definitions are not in each request. */
  hasToolSearch?: boolean;
  /** Turns its own keys into those that most hosts share. */
  toCommon?(entry: Values): Values;
  /** The reverse, for the gateway's entry. */
  fromCommon?(entry: Values): Values;
  rules?(root: JsonNode, projects: string[], origin: Origin): Rule[];
  /** Reads the switches in its own window. */
  switches?(context: SwitchContext): Switches;
}

const MCP_SERVERS = [["mcpServers"]];
const EDITOR = {
  variables: SYNTAX.editor,
  reference: (name: string) => `\${env:${name}}`,
  passesEnvironment: true,
};
const typed = (entry: Values): Values => ({ type: "stdio", ...entry });

export const HOSTS: Host[] = [
  {
    id: "claude-code",
    title: "Claude Code",
    files: (origin) => [join(userFolder("CLAUDE_CONFIG_DIR", "", origin), ".claude.json")],
    sections: MCP_SERVERS,
    projectFiles: [".mcp.json"],
    variables: SYNTAX.claude,
    passesEnvironment: true,
    keepsPath: true,
    canAsk: true,
    timeout: ["timeout", 1, 100_000_000],
    ownVariables: claudeCodeVariables,
    variant(origin) {
      const { CLAUDE_CODE_MCP_ALLOWLIST_ENV: setting = "" } = { ...origin.env, ...claudeCodeVariables(origin) };
      if (!/^(1|true|yes|on)$/i.test(setting)) return {};
      return { passesEnvironment: false, withholdsSecrets: true, reference: (name) => `\${${name}:-}` };
    },
    fromCommon: typed,
    rules: claudeCodeRules,
    allows: claudeCodeAllows,
    hasToolSearch: true,
  },
  {
    id: "claude-desktop",
    title: "Claude Desktop",
    files: (origin) =>
      [...packagedFolders("Claude", origin), applicationFolder(origin)].map((at) =>
        join(at, "Claude/claude_desktop_config.json"),
      ),
    sections: MCP_SERVERS,
    projectFiles: [],
    variables: SYNTAX.none,
    passesEnvironment: false,
    folder: ({ userHome }) => parse(userHome).root,
    switches({ onUnknown }) {
      onUnknown("they belong to your Claude account");
      return { whereOff: () => undefined, verdicts: () => [] };
    },
  },
  {
    id: "cursor",
    title: "Cursor",
    files: (origin) => [join(origin.userHome, ".cursor/mcp.json")],
    sections: MCP_SERVERS,
    projectFiles: [".cursor/mcp.json"],
    ...EDITOR,
    canAsk: true,
    toCommon: forms.fromCursor,
    folder: ({ userHome }) => userHome,
    rules: readers.cursorRules,
    allows: readers.cursorAllows,
    switches: cursorSwitches,
  },
  {
    id: "vscode",
    title: "VS Code",
    files: (origin) => vsCodeFolders(origin).map((at) => join(at, "mcp.json")),
    sections: [["servers"]],
    projectFiles: [".vscode/mcp.json"],
    ...EDITOR,
    expandsTilde: true,
    toCommon: forms.fromVsCode,
    canAsk: true,
    fromCommon: typed,
    rules: readers.vsCodeRules,
    trustsReadOnly: true,
    switches: vsCodeSwitches,
  },
  {
    id: "codex",
    title: "Codex",
    files: (origin) => [join(userFolder("CODEX_HOME", ".codex", origin), "config.toml")],
    sections: [["mcp_servers"]],
    projectFiles: [".codex/config.toml"],
    variables: SYNTAX.none,
    reference: "env_vars",
    passesEnvironment: false,
    canAsk: true,
    timeout: ["tool_timeout_sec", 1000, 120_000],
    toCommon: forms.fromCodex,
    rules: codexRules,
    trustsReadOnly: true,
    runsUnasked: codexRunsUnasked,
    hasToolSearch: true,
  },
  {
    id: "gemini",
    title: "Gemini CLI",
    files: (origin) => [join(userFolder("GEMINI_CLI_HOME", "", origin), ".gemini/settings.json")],
    sections: MCP_SERVERS,
    projectFiles: [".gemini/settings.json"],
    variables: process.platform === "win32" ? SYNTAX.geminiOnWindows : SYNTAX.gemini,
    reference: (name) => `\${${name}}`,
    withholdsSecrets: true,
    passesEnvironment: true,
    keepsPath: true,
    timeout: ["timeout", 1, 600_000],
    rules: geminiRules,
    allows: geminiAllows,
  },
  {
    id: "windsurf",
    title: "Windsurf",
    files: (origin) => [
      join(origin.userHome, ".codeium/windsurf/mcp_config.json"),
      join(portableFolder(origin), "devin/mcp_config.json"),
    ],
    sections: MCP_SERVERS,
    projectFiles: [".devin/mcp_config.json"],
    ...EDITOR,
    rules: readers.windsurfRules,
  },
  {
    id: "zed",
    title: "Zed",
    files: (origin) => [join(portableFolder(origin), "zed/settings.json")],
    sections: [["context_servers"]],
    projectFiles: [".zed/settings.json"],
    variables: SYNTAX.none,
    passesEnvironment: true,
    timeout: ["timeout", 1000, 60_000],
    toCommon: forms.fromZed,
    rules: readers.zedRules,
    allows: readers.zedAllows,
  },
  {
    id: "opencode",
    title: "OpenCode",
    files: (origin) => ["opencode.jsonc", "opencode.json"].map((name) => join(xdgFolder(origin), "opencode", name)),
    mergesFiles: true,
    sections: [["mcp", "servers"], ["mcp"]],
    projectFiles: ["opencode.json", "opencode.jsonc"],
    variables: SYNTAX.opencode,
    reference: (name) => `{env:${name}}`,
    passesEnvironment: true,
    timeout: ["timeout", 1, 60_000],
    toCommon: forms.fromOpenCode,
    fromCommon: forms.toOpenCode,
    rules: readers.openCodeRules,
    allows: readers.openCodeAllows,
  },
  {
    id: "omp",
    title: "omp",
    files: ompFiles,
    sections: MCP_SERVERS,
    projectFiles: [".omp/mcp.json", ".omp/.mcp.json"],
    variables: SYNTAX.claude,
    indirectValue: ompValue,
    passesEnvironment: true,
    keepsPath: true,
    timeout: ["timeout", 1, 30_000],
    loads: hostsLoadedBy,
    runsWithout: isOmpInUse,
    credentialId: ompCredentialId,
    toCommon: fromOmp,
    fromCommon: typed,
    rules: ompRules,
  },
];

/** For a file with `mcpServers` that no known host owns. Its servers inherit the gateway's environment. */
export const OTHER_HOST: Host = {
  id: "other",
  title: "Another host",
  files: () => [],
  sections: MCP_SERVERS,
  projectFiles: [],
  variables: SYNTAX.unknown,
  passesEnvironment: true,
  rules: () => [readers.approvedInEntry],
};
