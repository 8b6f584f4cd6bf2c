import { LiveConfig } from "../config/live.ts";
import { narrowConfig, selectConfig } from "../config/select.ts";
import type { Gateway } from "../gateway/gateway.ts";
import { type CommandInput, type Option, UsageError } from "./command.ts";
import { type Work, withGateway } from "./with-gateway.ts";

export const SELECTION_OPTIONS: Record<string, Option> = {
  server: { type: "string", value: "NAME", help: "This server alone, its tools without a prefix" },
  only: { type: "string", value: "A,B", help: "These servers only" },
};

/** Runs `work` with a gateway on the servers that the options select, after reporting the config's problems. */
export async function withSelected({ selection, origin }: CommandInput, work: Work<number>): Promise<number> {
  // A script may run for long, and its later calls are judged by what has been saved meanwhile.
  const live = new LiveConfig(selection.config, origin);
  let opened: Gateway | undefined;
  try {
    const { config, check } = live.follow(selection, origin, (changed) => opened?.configure(changed));
    const following: Work<number> = (gateway, caller) => {
      opened = gateway;
      return work(gateway, caller);
    };
    return await withGateway(config, origin, following, {
      single: selection.server !== undefined,
      checkConfig: check,
      role: "window",
    });
  } finally {
    live.close();
  }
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
