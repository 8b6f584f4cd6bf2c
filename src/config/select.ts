import { nearest } from "../text/nearest.ts";
import { ConfigError } from "./error.ts";
import { loadConfig, namesIn } from "./load.ts";
import type { Origin } from "./origin.ts";
import type { Config } from "./types.ts";

/** The options that choose a config, and which of its servers to use. */
export interface Selection {
  config?: string | undefined;
  server?: string | undefined;
  /** Names with commas between. */
  only?: string | undefined;
}

export function selectConfig({ config, server, only }: Selection, origin: Origin): Config {
  const loaded = loadConfig(config, origin);
  const names = server === undefined ? splitNames(only) : [server];
  return names ? narrowConfig(loaded, names) : loaded;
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
  const known = [...new Set(namesIn(config))];
  const knownKeys = new Set(known.map(keyOf));
  const unknown = names.find((name) => !knownKeys.has(keyOf(name)));
  if (unknown !== undefined) {
    const [meant] = nearest(unknown, known, 1);
    const hint = meant ? ` Did you mean ${JSON.stringify(meant)}?` : "";
    throw new ConfigError(`Unknown server ${JSON.stringify(unknown)}.${hint} ${listing(config, known)}`);
  }
  if (names.length === 0) throw new ConfigError(`No server was named. ${listing(config, known)}`);

  const wanted = new Set(names.map(keyOf));
  const isWanted = (name: string): boolean => wanted.has(keyOf(name));
  const servers = config.servers.filter(({ name }) => isWanted(name));
  const broken = config.broken.filter(({ name }) => isWanted(name));
  const disabled = config.disabled.filter(isWanted);
  if (servers.length === 0) {
    const reasons = [
      ...broken.map(({ name, problem }) => `${problem} (server ${JSON.stringify(name)})`),
      ...disabled.map((name) => `${config.file}: server ${JSON.stringify(name)} is disabled`),
    ];
    throw new ConfigError(reasons.join("\n"));
  }
  const dropped = new Set(config.servers.flatMap(({ name, warnings = [] }) => (isWanted(name) ? [] : warnings)));
  return { ...config, servers, broken, disabled, warnings: config.warnings.filter((warning) => !dropped.has(warning)) };
}

function keyOf(name: string): string {
  return name.toLowerCase();
}

function listing({ file }: Config, known: string[]): string {
  if (file === undefined) return "There is no config file; name one with --config.";
  return known.length === 0 ? `${file} has no servers.` : `Servers in ${file}: ${known.join(", ")}`;
}
