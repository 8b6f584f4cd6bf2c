import { dirname } from "node:path";
import { readEntry } from "./entry.ts";
import { ConfigError } from "./error.ts";
import { membersOf, readFields } from "./fields.ts";
import { isUnwrapped, readHostEntry } from "./host-entry.ts";
import { type JsonNode, LocatedError, member, plainValue, readJsonc, remarkAt } from "./jsonc.ts";
import { isFacadeSettings, type Layout, NEEDS_IMPORT, readLayout, readProfiles } from "./layout.ts";
import { FACADE } from "./names.ts";
import type { Origin } from "./origin.ts";
import { findConfig } from "./paths.ts";
import { type EntrySettings, entryFields, type Settings, settingFields } from "./schema.ts";
import { isThisGateway, mayBeGateway } from "./self-entry.ts";
import type { Config, ServerConfig, ServerSettings, UpstreamConfig } from "./types.ts";

const MAX_NAME = 128;

/** Of an entry that sets nothing, in a config with no `$defaults`. */
export const DEFAULT_SETTINGS: Readonly<ServerSettings> = withDefaults({}, {});

/** Finds, reads and validates the config. A bad entry lands in `broken`; a bad file throws a ConfigError. */
export function loadConfig(explicit: string | undefined, origin: Origin): Config {
  if (explicit === "") throw new ConfigError("the config's path is empty");
  const file = findConfig(explicit, origin);
  if (file?.endsWith(".toml")) throw new ConfigError(`${file}: ${NEEDS_IMPORT}`);
  return file === undefined ? defaultConfig(origin) : configIn(readJsonc(file), origin);
}

/** What is served when there is no config file. */
export function defaultConfig({ cwd }: Origin): Config {
  return configOf([{ name: "t", upstream: { builtin: "toolbox" }, baseDir: cwd, ...withDefaults({}, {}) }]);
}

/** Validates a file that has been parsed. */
export function configIn(root: JsonNode, origin: Origin): Config {
  const layout = readLayout(root);
  const facade = facadeSettings({}, layout.defaults);
  const config: Config = {
    ...configOf([]),
    file: root.file,
    warnings: layout.warnings,
    facade,
    defaults: layout.defaults,
  };
  if (layout.serve) config.serve = layout.serve;
  if (layout.profiles) config.profiles = readProfiles(layout.profiles);

  const results = layout.entries.map((node) => ({ node, result: readResult(node, layout, origin) }));
  const byName = new Map<string, JsonNode[]>();
  for (const { node } of results.filter((each) => claimsName(each.node, each.result))) {
    const name = node.key.toLowerCase();
    if (!byName.get(name)?.push(node)) byName.set(name, [node]);
  }
  for (const { node, result } of results) {
    const rival = claimsName(node, result) && byName.get(node.key.toLowerCase())?.find((other) => other !== node);
    // Neither is chosen, since the other may hold the rules that the user relies on.
    record(config, node, rival ? broken(nameTaken(node, rival)) : result);
  }
  return config;
}

/** A config that has these servers and sets nothing else. */
export function configOf(servers: ServerConfig[]): Config {
  return { servers, broken: [], disabled: [], withheld: [], warnings: [], facade: withDefaults({}, {}) };
}

type EntryResult =
  | { is: "server"; server: ServerConfig }
  | { is: "facade"; settings: ServerSettings }
  | { is: "broken"; problem: string }
  | { is: "disabled" }
  | { is: "self"; warnings: string[] };

function readResult(node: JsonNode, layout: Layout, origin: Origin): EntryResult {
  try {
    if (isDisabled(node, layout.defaults)) return { is: "disabled" };
    if (!isFacadeSettings(node)) return readServer(node, layout, origin);
    return { is: "facade", settings: facadeSettings(readFields(membersOf(node), settingFields), layout.defaults) };
  } catch (error) {
    if (error instanceof LocatedError) return broken(error);
    throw error;
  }
}

function readServer(node: JsonNode, { defaults, isHostFile }: Layout, origin: Origin): EntryResult {
  const name = node.key;
  const isHostEntry = isUnwrapped(node) || (isHostFile && !member(node, "upstream"));
  const { upstream, settings, warnings } = isHostEntry ? readHostEntry(node, isHostFile) : readEntry(node);
  const server = serverOf(name, { ...settings, upstream }, defaults, node.file);
  if (warnings.length > 0) server.warnings = warnings;

  if (isThisGateway(server, node.file, origin)) {
    // Expected in a host's file, and a surprise in ours.
    const remark = remarkAt(node, `${JSON.stringify(name)} is skipped: it is this gateway on this same config`);
    return { is: "self", warnings: isHostFile ? [] : [remark] };
  }
  if (name.toLowerCase() === FACADE) {
    throw new LocatedError(node, `the name "${FACADE}" is reserved for the built-in server; rename this entry`);
  }
  // biome-ignore lint/suspicious/noControlCharactersInRegex: they are what is refused
  if (name.trim() === "" || name.length > MAX_NAME || /[\0-\x1f\x7f]/.test(name)) {
    throw new LocatedError(node, `a server's name needs 1 to ${MAX_NAME} characters, and no control characters`);
  }
  return { is: "server", server };
}

function record(config: Config, node: JsonNode, result: EntryResult): void {
  if (result.is === "server") config.servers.push(result.server);
  else if (result.is === "facade") config.facade = result.settings;
  else if (result.is === "broken") config.broken.push({ name: node.key, problem: result.problem, ...profilesOf(node) });
  else if (result.is === "disabled") config.disabled.push(node.key);
  if (result.is === "self" || (result.is === "server" && mayBeGateway(result.server.upstream)))
    config.dependsOnOrigin = true;

  const warnings = result.is === "self" ? result.warnings : result.is === "server" ? result.server.warnings : [];
  for (const warning of warnings ?? []) config.warnings.push(warning);
  for (const name of member(node, "profiles")?.children ?? []) {
    if (result.is === "server" && !config.profiles?.has(name.text))
      config.warnings.push(remarkAt(name, `profile ${JSON.stringify(name.text)} is not declared in "$profiles"`));
  }
  // The built-in server is always there, so to disable it is to allow none of its tools.
  if (result.is !== "facade" && isFacadeSettings(node)) config.facade = { ...config.facade, used: [], allow: [] };
}

/** The `profiles` of an entry that has a mistake, if they can be read, so that other profiles don't hear of it. */
function profilesOf(node: JsonNode): { profiles?: string[] } {
  const written = member(node, "profiles");
  const profiles = written && entryFields.profiles.safeParse(plainValue(written)).data;
  return profiles ? { profiles } : {};
}

/** Read before the rest, so that a half-written entry can be switched off. */
export function isDisabled(node: JsonNode, defaults: Settings): boolean {
  membersOf(node);
  const disabled = member(node, "disabled");
  const enabled = member(node, "upstream") ? undefined : member(node, "enabled");
  if (!disabled && !enabled) return defaults.disabled === true && !isFacadeSettings(node);
  return (
    (disabled?.type === "boolean" && disabled.text === "true") ||
    (enabled?.type === "boolean" && enabled.text === "false")
  );
}

function facadeSettings(own: Settings, defaults: Settings): ServerSettings {
  return withDefaults(own, { ...defaults, used: undefined, description: undefined });
}

/** The server that an entry of this file stands for. */
export function serverOf(
  name: string,
  entry: EntrySettings & { upstream: UpstreamConfig },
  defaults: Settings,
  file: string,
): ServerConfig {
  const { upstream, profiles, pin } = entry;
  return {
    name,
    upstream,
    file,
    baseDir: dirname(file),
    ...(profiles && { profiles }),
    ...(pin && { pin }),
    ...withDefaults(entry, defaults),
  };
}

function withDefaults(own: Settings, defaults: Settings): ServerSettings {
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
  if (merged.share && merged.share !== "window") settings.share = merged.share;
  if (merged.onChange === "hold") settings.onChange = "hold";
  if (merged.maxConcurrent) settings.maxConcurrent = merged.maxConcurrent;
  if (merged.lingerMs) settings.lingerMs = merged.lingerMs;
  if (merged.allow) settings.allow = merged.allow;
  if (merged.maxResultChars) settings.maxResultChars = merged.maxResultChars;
  const inherited = [defaults.used, defaults.allow, defaults.deny, defaults.confirm, defaults.readTools].flatMap(
    (globs) => globs ?? [],
  );
  if (inherited.length > 0) settings.inherited = inherited;
  return settings;
}

/** A disabled entry of the same name is a common way to keep a spare version of an entry. */
function claimsName(node: JsonNode, result: EntryResult): boolean {
  return (
    isFacadeSettings(node) || (result.is !== "disabled" && node.key.toLowerCase() !== FACADE && result.is !== "self")
  );
}

function nameTaken(node: JsonNode, rival: JsonNode): LocatedError {
  const note = rival.key === node.key ? "" : " (letter case doesn't count)";
  const other = `${JSON.stringify(rival.key)} on line ${rival.line}`;
  return new LocatedError(node, `${other} has the same name${note}; rename or remove one`);
}

function broken(error: LocatedError): EntryResult {
  return { is: "broken", problem: remarkAt(error.place, error.reason) };
}
