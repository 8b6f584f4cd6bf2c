import { loadConfig } from "./load.ts";
import { narrowConfig } from "./narrow.ts";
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
