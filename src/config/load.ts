import { dirname } from "node:path";
import { type Entry, readEntry } from "./entry.ts";
import { ConfigError } from "./error.ts";
import { membersOf, readFields } from "./fields.ts";
import { isUnwrapped, readHostEntry } from "./host-entry.ts";
import { type JsonNode, Mistake, member, readJsonc, remarkAt } from "./jsonc.ts";
import { FACADE, type Layout, readLayout } from "./layout.ts";
import type { Origin } from "./origin.ts";
import { findConfig } from "./paths.ts";
import { type Settings, settingFields } from "./schema.ts";
import { isThisGateway } from "./self-entry.ts";
import type { Config, ServerConfig, ServerSettings } from "./types.ts";

const MAX_NAME = 128;

/** Of an entry that sets nothing, in a config with no `$defaults`. */
export const DEFAULT_SETTINGS: Readonly<ServerSettings> = withDefaults({}, {});

/** Finds, reads and validates the config. A bad entry lands in `broken`; a bad file throws a ConfigError. */
export function loadConfig(explicit: string | undefined, origin: Origin): Config {
  const file = findConfig(explicit, origin);
  const config: Config = { servers: [], broken: [], disabled: [], warnings: [], facade: withDefaults({}, {}) };
  if (file === undefined) {
    config.servers.push({
      name: "t",
      upstream: { builtin: "toolbox" },
      baseDir: origin.cwd,
      ...withDefaults({}, {}),
    });
    return config;
  }
  if (explicit === "") throw new ConfigError("the config's path is empty");

  const layout = readLayout(readJsonc(file));
  config.file = file;
  config.warnings = layout.warnings;
  config.facade = facadeSettings({}, layout.defaults);

  const outcomes = layout.entries.map((node) => ({ node, outcome: outcomeOf(node, layout, origin) }));
  const namesakes = groupByName(
    outcomes.filter(({ node, outcome }) => claimsName(node, outcome)).map(({ node }) => node),
  );
  for (const { node, outcome } of outcomes) {
    const rival = claimsName(node, outcome) && namesakes.get(node.key.toLowerCase())?.find((other) => other !== node);
    // Neither is chosen, since the other may hold the rules that the user relies on.
    record(config, node, rival ? broken(nameTaken(node, rival)) : outcome);
  }
  return config;
}

type Outcome =
  | { is: "server"; server: ServerConfig }
  | { is: "facade"; settings: ServerSettings }
  | { is: "broken"; problem: string }
  | { is: "disabled" }
  | { is: "self"; warnings: string[] };

function outcomeOf(node: JsonNode, layout: Layout, origin: Origin): Outcome {
  try {
    if (isDisabled(node, layout.defaults)) return { is: "disabled" };
    if (!isFacadeSettings(node)) return readServer(node, layout, origin);
    return { is: "facade", settings: facadeSettings(readFields(membersOf(node), settingFields), layout.defaults) };
  } catch (error) {
    if (error instanceof Mistake) return broken(error);
    throw error;
  }
}

function readServer(node: JsonNode, { defaults, isHostFile }: Layout, origin: Origin): Outcome {
  const name = node.key;
  const isHostEntry = isUnwrapped(node) || (isHostFile && !member(node, "upstream"));
  const { upstream, settings, warnings }: Entry = isHostEntry ? readHostEntry(node, isHostFile) : readEntry(node);
  const server: ServerConfig = {
    name,
    upstream,
    file: node.file,
    baseDir: dirname(node.file),
    ...withDefaults(settings, defaults),
  };
  if (warnings.length > 0) server.warnings = warnings;

  if (isThisGateway(server, node.file, origin)) {
    // Expected in a host's file, and a surprise in ours.
    const remark = remarkAt(node, `${JSON.stringify(name)} is skipped: it is this gateway on this same config`);
    return { is: "self", warnings: isHostFile ? [] : [remark] };
  }
  if (name.toLowerCase() === FACADE) {
    throw new Mistake(node, `the name "${FACADE}" is reserved for the built-in server; rename this entry`);
  }
  // biome-ignore lint/suspicious/noControlCharactersInRegex: they are what is refused
  if (name.trim() === "" || name.length > MAX_NAME || /[\0-\x1f\x7f]/.test(name)) {
    throw new Mistake(node, `a server's name needs 1 to ${MAX_NAME} characters, and no control characters`);
  }
  return { is: "server", server };
}

function record(config: Config, node: JsonNode, outcome: Outcome): void {
  if (outcome.is === "server") config.servers.push(outcome.server);
  else if (outcome.is === "facade") config.facade = outcome.settings;
  else if (outcome.is === "broken") config.broken.push({ name: node.key, problem: outcome.problem });
  else if (outcome.is === "disabled") config.disabled.push(node.key);

  const warnings = outcome.is === "self" ? outcome.warnings : outcome.is === "server" ? outcome.server.warnings : [];
  for (const warning of warnings ?? []) config.warnings.push(warning);
  // The built-in server is always there, so to disable it is to allow none of its tools.
  if (outcome.is !== "facade" && isFacadeSettings(node)) config.facade = { ...config.facade, used: [], allow: [] };
}

/** Read before the rest, so that a half-written entry can be switched off. */
function isDisabled(node: JsonNode, defaults: Settings): boolean {
  membersOf(node);
  const disabled = member(node, "disabled");
  const enabled = member(node, "upstream") ? undefined : member(node, "enabled");
  if (!disabled && !enabled) return defaults.disabled === true && !isFacadeSettings(node);
  return (
    (disabled?.type === "boolean" && disabled.text === "true") ||
    (enabled?.type === "boolean" && enabled.text === "false")
  );
}

function isFacadeSettings(node: JsonNode): boolean {
  return node.key.toLowerCase() === FACADE && !member(node, "upstream") && !isUnwrapped(node);
}

function facadeSettings(own: Settings, defaults: Settings): ServerSettings {
  return withDefaults(own, { ...defaults, used: undefined, description: undefined });
}

export function withDefaults(own: Settings, defaults: Settings): ServerSettings {
  const merged = { ...defaults, ...own };
  const settings: ServerSettings = {
    used: merged.used ?? [],
    compress: merged.compress ?? true,
    startTimeoutMs: merged.startTimeoutMs ?? 60_000,
    callTimeoutMs: merged.callTimeoutMs ?? 600_000,
    deny: [...new Set([...(defaults.deny ?? []), ...(own.deny ?? [])])],
    confirm: [...new Set([...(defaults.confirm ?? []), ...(own.confirm ?? [])])],
    readOnly: merged.readOnly ?? false,
    readTools: merged.readTools ?? [],
  };
  if (merged.description) settings.description = merged.description;
  if (merged.idleStopMs) settings.idleStopMs = merged.idleStopMs;
  if (merged.allow) settings.allow = merged.allow;
  if (merged.maxResultChars) settings.maxResultChars = merged.maxResultChars;
  const inherited = [defaults.used, defaults.allow, defaults.deny, defaults.confirm, defaults.readTools].flatMap(
    (globs) => globs ?? [],
  );
  if (inherited.length > 0) settings.inherited = inherited;
  return settings;
}

/** A disabled twin is a common way to keep a spare version of an entry. */
function claimsName(node: JsonNode, outcome: Outcome): boolean {
  return (
    isFacadeSettings(node) || (outcome.is !== "disabled" && node.key.toLowerCase() !== FACADE && outcome.is !== "self")
  );
}

function groupByName(nodes: JsonNode[]): Map<string, JsonNode[]> {
  const groups = new Map<string, JsonNode[]>();
  for (const node of nodes) {
    const name = node.key.toLowerCase();
    if (!groups.get(name)?.push(node)) groups.set(name, [node]);
  }
  return groups;
}

function nameTaken(node: JsonNode, rival: JsonNode): Mistake {
  const note = rival.key === node.key ? "" : " (letter case doesn't count)";
  return new Mistake(
    node,
    `${JSON.stringify(rival.key)} on line ${rival.line} has the same name${note}; rename or remove one`,
  );
}

function broken(mistake: Mistake): Outcome {
  return { is: "broken", problem: remarkAt(mistake.place, mistake.reason) };
}
