import { secretsInUpstream } from "../../config/credentials.ts";
import { mask } from "../../config/mask.ts";
import type { Config, UpstreamConfig } from "../../config/types.ts";
import { type ServerStatus, serverStatuses } from "../../meta/status.ts";
import { clipped } from "../../text/line.ts";
import type { Command } from "../command.ts";
import { withNamed } from "../selection.ts";
import { aside, note, print, printJson, printTable, styled } from "../terminal/output.ts";

const TARGET_CHARS = 70;

interface Row {
  name: string;
  state: string;
  /** From its stored catalog, if it has one. */
  tools?: number;
  scope?: "user" | "project";
  /** Absent means all. */
  profiles?: string[];
  target?: string;
  problem?: string;
}

export const command: Command = {
  synopsis: "",
  about: 'Lists the servers of the config and of this project. It starts nothing; "status" tries them.',
  arity: [0, 0],
  run: (input) =>
    withNamed(input, async (gateway) => {
      const { config } = gateway;
      const servers = serverStatuses(gateway).map((status) => rowOf(status, config));
      if (input.json) printJson({ config: config.file ?? null, project: config.project ?? null, servers });
      else printRows(servers, config);
      return 0;
    }),
};

function rowOf({ name, state, tools, cause, advice }: ServerStatus, config: Config): Row {
  const server = config.servers.find((each) => each.name === name);
  const row = { name, state, problem: cause ?? (state === "disabled" ? undefined : advice) };
  if (!server) return row;
  const scope = config.project && server.file === config.project ? "project" : "user";
  return { ...row, state: "enabled", tools, scope, profiles: server.profiles, target: targetOf(server.upstream) };
}

/** As written, so that a reference stays one. A secret that is written out is masked. */
function targetOf(upstream: UpstreamConfig): string {
  if ("builtin" in upstream) return "(the built-in toolbox)";
  if ("module" in upstream) return upstream.module;
  const text = "url" in upstream ? upstream.url : [upstream.command, ...(upstream.args ?? [])].join(" ");
  const secrets = secretsInUpstream(upstream).filter((secret) => !/^:?\$\{[\w:.-]+\}@?$/.test(secret));
  return mask(text, secrets);
}

function printRows(rows: Row[], { file }: Config): void {
  if (rows.length === 0) print('There are no servers. "mcp-facade add" adds one.');
  else
    printTable(
      ["SERVER", "STATE", "TOOLS", "FROM", "PROFILES", "RUNS"],
      rows.map(({ name, state, tools, scope, profiles, target, problem }) => [
        name,
        styled(problem ? "yellow" : target ? "green" : "dim", state),
        `${tools ?? ""}`,
        scope ?? "",
        profiles ? profiles.join(",") || "none" : target ? "all" : "",
        clipped(target ?? "", TARGET_CHARS),
      ]),
      [2],
    );
  for (const { name, problem } of rows) if (problem) note(styled("yellow", `${name}: `), problem);
  if (file) aside(`Config: ${file}`);
}
