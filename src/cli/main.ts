import { parseArgs } from "node:util";
import { ConfigError } from "../config/error.ts";
import { loadConfig, narrowConfig } from "../config/load.ts";
import { serve } from "../host/serve.ts";
import { messageOf } from "../wire/errors.ts";
import { warn } from "../wire/log.ts";
import { IDENTITY } from "../wire/protocol.ts";

const HELP = `Usage: mcp-facade [options]

One MCP server, on stdio, in front of all the servers in facade.servers.json.

Options:
  --config FILE   The config to use
  --server NAME   Serve one server alone, its tools without a prefix
  --only A,B      Serve these servers only
  -h, --help      Show this help
  -v, --version   Show the version`;

export function main(args: string[]): void {
  try {
    const { values } = parseArgs({
      args,
      options: {
        config: { type: "string" },
        server: { type: "string" },
        only: { type: "string" },
        help: { type: "boolean", short: "h" },
        version: { type: "boolean", short: "v" },
      },
    });
    if (values.help || values.version) {
      console.log(values.help ? HELP : IDENTITY.version);
      return;
    }
    if (values.server !== undefined && values.only !== undefined)
      throw new Error("--server and --only exclude each other");
    const names =
      values.server === undefined
        ? values.only
            ?.split(",")
            .map((name) => name.trim())
            .filter(Boolean)
        : [values.server];
    const loaded = loadConfig(values.config);
    const config = names ? narrowConfig(loaded, names) : loaded;
    for (const problem of [...config.warnings, ...config.broken.map((entry) => entry.problem)]) warn(problem);
    serve(config, values.server !== undefined);
  } catch (error) {
    warn(error instanceof ConfigError ? error.message : `${messageOf(error)}\nSee mcp-facade --help.`);
    process.exitCode = error instanceof ConfigError ? 1 : 2;
  }
}
