import { nearest } from "../text/nearest.ts";
import { ConfigError } from "./error.ts";
import { loadConfig } from "./load.ts"; // deferred
import { namesIn } from "./names.ts";
import type { Origin } from "./origin.ts";
import { applyProfile, profileProblem } from "./profiles.ts";
import { Project } from "./project/project.ts";
import type { Config } from "./types.ts";

/** The options that choose a config, and which of its servers to use. */
export interface Selection {
  config?: string | undefined;
  profile?: string | undefined;
  server?: string | undefined;
  /** Names with commas between. */
  only?: string | undefined;
}

export interface Selected {
  config: Config;
  /** Why the selection cannot be met. The config then has no servers. */
  failure?: string | undefined;
}

/** Loads the config once, as a selection sees it. It throws if the selection cannot be met. */
export function selectConfig(selection: Selection, origin: Origin): Config {
  const whole = new Project(selection, origin).applyTo(loadConfig(selection.config, origin));
  return required(applySelection(whole, selection));
}

export function applySelection(whole: Config, { profile, server, only }: Selection): Selected {
  const failure = profile === undefined ? undefined : profileProblem(whole, profile);
  if (failure) return { config: { ...keepOnly(whole, []), facade: { ...whole.facade, used: [], allow: [] } }, failure };
  const config = profile === undefined ? whole : applyProfile(whole, profile);
  if (server !== undefined) return narrow(config, [server]);
  const names = splitNames(only);
  if (!names) return { config };
  if (names.length === 0) return narrow(config, names);
  const narrowed = keepOnly(config, names);
  return { config: { ...narrowed, warnings: [...narrowed.warnings, ...unknownNames(config, names)] } };
}

/** The names in the value of `--only`. */
export function splitNames(list: string | undefined): string[] | undefined {
  return list?.split(",").flatMap((name) => name.trim() || []);
}

/** What the user should hear about a config that loaded. */
export function problemsOf(config: Config): string[] {
  return [
    ...config.warnings,
    ...config.broken.map(({ name, problem }) => `${problem} ("${name}" is off until this is corrected)`),
  ];
}

/** The config with only the named entries, in the file's order. It throws unless one of them can be served. */
export function narrowConfig(config: Config, names: string[]): Config {
  return required(narrow(config, names));
}

function required({ config, failure }: Selected): Config {
  if (failure) throw new ConfigError(failure);
  return config;
}

function narrow(whole: Config, names: string[]): Selected {
  const config = keepOnly(whole, names);
  if (names.length === 0) return { config, failure: `No server was named. ${listing(whole)}` };
  const [unknown] = unknownNames(whole, names);
  if (unknown || config.servers.length > 0) return { config, failure: unknown };
  const reasons = [
    ...config.broken.map(({ name, problem }) => `${problem} (server ${JSON.stringify(name)})`),
    ...config.disabled.map((name) => `${config.file}: server ${JSON.stringify(name)} is disabled`),
    ...config.withheld.map(({ name, reason }) => `Server ${JSON.stringify(name)} ${reason}`),
  ];
  return { config, failure: reasons.join("\n") };
}

function keepOnly(config: Config, names: string[]): Config {
  const wanted = new Set(names.map(keyOf));
  const isWanted = (name: string): boolean => wanted.has(keyOf(name));
  const dropped = new Set(config.servers.flatMap(({ name, warnings = [] }) => (isWanted(name) ? [] : warnings)));
  return {
    ...config,
    servers: config.servers.filter(({ name }) => isWanted(name)),
    broken: config.broken.filter(({ name }) => isWanted(name)),
    disabled: config.disabled.filter(isWanted),
    withheld: config.withheld.filter(({ name }) => isWanted(name)),
    warnings: config.warnings.filter((warning) => !dropped.has(warning)),
  };
}

/** A message for each name that the config lacks. */
function unknownNames(config: Config, names: string[]): string[] {
  const known = [...new Set(namesIn(config))];
  const knownKeys = new Set(known.map(keyOf));
  return names
    .filter((name) => !knownKeys.has(keyOf(name)))
    .map((name) => {
      const [meant] = nearest(name, known, 1);
      const hint = meant ? ` Did you mean ${JSON.stringify(meant)}?` : "";
      return `Unknown server ${JSON.stringify(name)}.${hint} ${listing(config)}`;
    });
}

function keyOf(name: string): string {
  return name.toLowerCase();
}

function listing(config: Config): string {
  const { file, profile } = config;
  if (file === undefined) return "There is no config file; name one with --config.";
  const known = [...new Set(namesIn(config))];
  const where = profile === undefined ? file : `profile "${profile}" of ${file}`;
  return known.length === 0 ? `${where} has no servers.` : `Servers in ${where}: ${known.join(", ")}`;
}
