import { loadConfig } from "../config/load.ts";
import { narrowConfig } from "../config/narrow.ts";
import { type Selection, selectConfig } from "../config/select.ts";
import type { Config } from "../config/types.ts";
import { warn } from "../serve/warn.ts";
import { type CommandInput, type Option, UsageError } from "./command.ts";

export const SELECTION_OPTIONS: Record<string, Option> = {
  server: { type: "string", value: "NAME", help: "This server alone, its tools without a prefix" },
  only: { type: "string", value: "A,B", help: "These servers only" },
};

export function selectionOf({ options, configFile }: CommandInput): Selection {
  const { server, only } = options as Selection;
  if (server !== undefined && only !== undefined) throw new UsageError("give only one of --server and --only");
  return { config: configFile, server, only };
}

/** For a command whose arguments are servers. Broken entries are left for it to show. */
export function namedServersConfig(input: CommandInput): Config {
  const selection = selectionOf(input);
  if (input.args.length > 0 && (selection.server ?? selection.only) !== undefined)
    throw new UsageError("name the servers either as arguments or with an option");
  const config =
    input.args.length > 0
      ? narrowConfig(loadConfig(selection.config, input.origin), input.args)
      : selectConfig(selection, input.origin);
  for (const warning of config.warnings) warn(warning);
  return config;
}
