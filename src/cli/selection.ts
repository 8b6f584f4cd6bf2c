import { narrowConfig, problemsOf, selectConfig } from "../config/select.ts";
import { type CommandInput, type Option, UsageError } from "./command.ts";
import { type Work, withGateway } from "./with-gateway.ts";

export const SELECTION_OPTIONS: Record<string, Option> = {
  server: { type: "string", value: "NAME", help: "This server alone, its tools without a prefix" },
  only: { type: "string", value: "A,B", help: "These servers only" },
};

/** Runs `work` with a gateway on the servers that the options select, after reporting the config's problems. */
export function withSelected({ selection, origin }: CommandInput, work: Work<number>): Promise<number> {
  const config = selectConfig(selection, origin);
  for (const problem of problemsOf(config)) origin.warn(problem);
  return withGateway(config, origin, work, selection.server !== undefined);
}

/** The same for a command whose arguments are servers. Broken entries are left for it to show. */
export function withNamed({ args, selection, origin }: CommandInput, work: Work<number>): Promise<number> {
  if (args.length > 0 && (selection.server ?? selection.only) !== undefined)
    throw new UsageError("name the servers either as arguments or with an option");
  const selected = selectConfig(selection, origin);
  const config = args.length > 0 ? narrowConfig(selected, args) : selected;
  for (const warning of config.warnings) origin.warn(warning);
  return withGateway(config, origin, work);
}
