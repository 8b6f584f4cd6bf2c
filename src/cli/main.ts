import { ConfigError } from "../config/error.ts";
import type { Selection } from "../config/select.ts";
import { processOrigin } from "../serve/origin.ts";
import { serve } from "../serve/stdio.ts";
import { warn } from "../serve/warn.ts";

const SERVING_OPTION = /^--(config|profile|server|only)(?:=(.*))?$/s;

/** Serves, unless the command line asks for anything else. */
export function main(args: string[]): void {
  const origin = processOrigin();
  // The gateway starts the broker itself, so it is not among the commands for users.
  if (args[0] === "broker") {
    import("../serve/broker/main.ts").then(({ runBroker }) => runBroker(origin));
    return;
  }
  const selection = servingOptions(args);
  if (!selection) {
    import("./run.ts").then(async ({ runCommandLine }) => {
      process.exitCode = await runCommandLine(args, origin);
    });
    return;
  }
  try {
    serve(selection, origin);
  } catch (error) {
    if (!(error instanceof ConfigError)) throw error;
    warn(error.message);
    process.exitCode = 1;
  }
}

/** Recognises a plain request to serve, so that the real parser need not be loaded for it. */
function servingOptions(args: string[]): Selection | undefined {
  const options: Record<string, string> = {};
  for (let at = 0; at < args.length; at++) {
    const [, name, value = args[++at]] = SERVING_OPTION.exec(args[at] ?? "") ?? [];
    if (!name || value === undefined || value.startsWith("-") || name in options) return undefined;
    options[name] = value;
  }
  return "server" in options && "only" in options ? undefined : options;
}
