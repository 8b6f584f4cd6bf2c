import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { parse } from "yaml";
import type { JsonNode } from "../../config/jsonc.ts";
import { FACADE } from "../../config/names.ts";
import type { Origin } from "../../config/origin.ts";
import { asValues } from "../entry-forms.ts";
import { childrenAt } from "../files/document.ts";
import { userFolder } from "../folders.ts";
import { type Mention, mentionsIn } from "../rules/mentions.ts";
import { keepAll, keepIf, type Rule } from "../rules/rule.ts";
import { pathsIn } from "../rules/settings-files.ts";

/** The hosts whose user-level servers omp loads too, by omp's names for them. Of two namesakes the earlier wins. */
const PROVIDERS = {
  "claude-code": "claude",
  codex: "codex",
  gemini: "gemini",
  opencode: "opencode",
  cursor: "cursor",
  windsurf: "windsurf",
};
/** From this version on, omp loads another host's file only if `enabledProviders` says so. */
const OPT_IN_SINCE = "18.1.5";
const BUILT_IN =
  /^(exa|puppeteer|playwright|browserbase|browser(-tools|-use)?)\n|mcp\.exa\.ai|server-puppeteer|@playwright\/mcp|(puppeteer|playwright|browser-use|browser-tools)-mcp|browserbase/i;

/** The file of omp's default profile, and then those of its named ones. */
export function ompFiles(origin: Origin): string[] {
  const root = origin.env.PI_CONFIG_DIR || ".omp";
  const named = pathsIn([join(origin.userHome, root)], "profiles").flatMap((at) =>
    readdirSync(at).map((name) => join(at, name, "agent")),
  );
  return [userFolder("PI_CODING_AGENT_DIR", join(root, "agent"), origin), ...named].map((at) => join(at, "mcp.json"));
}

/** Whether omp has run with this file's folder. The folder alone says nothing, since the gateway's home is in it. */
export function isOmpInUse(file: string): boolean {
  const folder = dirname(file);
  return existsSync(folder) && readdirSync(folder).some((name) => name !== "mcp-facade" && !name.startsWith("."));
}

/** The hosts whose servers omp loads beside those in this file. Where its version is unknown, that is all of them. */
export function hostsLoadedBy(file: string, { env }: Origin): string[] {
  const folder = dirname(file);
  const [settingsFile] = pathsIn([folder], "config.yml", "config.yaml");
  const settings = settingsFile ? readYaml(settingsFile) : {};
  const [marker] = pathsIn([folder], "last-changelog-version");
  const version = marker ? readFileSync(marker, "utf8").trim() : "";
  const isOptIn = "enabledProviders" in settings || version.localeCompare(OPT_IN_SINCE, "en", { numeric: true }) >= 0;
  // An item that holds only in some folders is an object, and may enable a host but does not disable it everywhere.
  const enabled = JSON.stringify(settings.enabledProviders ?? []);
  const disabled = [settings.disabledProviders].flat();
  const isEnabled = (name: string): boolean =>
    !isOptIn ||
    [name, "*", "all"].some((each) => enabled.includes(`"${each}"`)) ||
    (name === "claude" && Boolean(env.CLAUDE_CONFIG_DIR));
  return Object.entries(PROVIDERS).flatMap(([host, name]) => (isEnabled(name) && !disabled.includes(name) ? host : []));
}

export function ompRules(root: JsonNode, projects: string[]): Rule[] {
  const folders = [dirname(root.file), ...pathsIn(projects, ".omp")];
  const switches = (list: string, isOn: boolean): Rule[] =>
    childrenAt(root, list).map(
      ({ text }) =>
        ({ key }) =>
          key === text ? { effect: "switch", isOn } : undefined,
    );
  return [
    ...childrenAt(root, "disabledServers")
      .filter(({ text }) => text === FACADE)
      .map((name) => keepAll(name, "the gateway is switched off here")),
    (entry) => keepIf(entry, "omp has a tool of its own that it uses in this server's place", isBuiltIn)(entry),
    // The later verdict counts, and `disabledServers` wins.
    ...switches("enabledServers", true),
    ...switches("disabledServers", false),
    ...mentionsIn(pathsIn(folders, "config.yml", "config.yaml", "settings.json", "agents", "hooks"), toolName),
  ];
}

/** omp leaves out Exa's server and those that drive a browser. */
export function isBuiltIn(entry: JsonNode): boolean {
  const words = [
    ...entry.children.filter(({ key }) => key === "command" || key === "url"),
    ...childrenAt(entry, "args"),
  ];
  return BUILT_IN.test([entry.key, ...words.map(({ text }) => text), ""].join("\n"));
}

/** omp calls a tool `mcp__server_tool`, in lower case and with single underscores. */
const toolName: Mention = (line) => {
  if (!line.includes("mcp__")) return undefined;
  return (server) =>
    [/[^a-z\d]+/g, /[^a-z]+/g].some((dropped) =>
      line.includes(`mcp__${server.toLowerCase().replace(dropped, "_").replace(/^_|_$/g, "")}_`),
    );
};

function readYaml(file: string): Record<string, unknown> {
  const text = readFileSync(file, "utf8");
  try {
    return asValues(parse(text, { logLevel: "error", uniqueKeys: false }));
  } catch {
    // Without its settings, it is safest to take it that omp loads every file.
    return {};
  }
}
