import { ago, problemLines, type ServerState, type ServerStatus } from "../../meta/status.ts";
import { approximately } from "../../meta/tokens.ts";
import { aside, type Piece, print, printJson, printTable, type Style, styled } from "./output.ts";

const STYLES: Record<ServerState, Style> = {
  running: "green",
  ready: "green",
  starting: "yellow",
  untried: "yellow",
  failed: "red",
  broken: "red",
  disabled: "dim",
  untrusted: "yellow",
  hidden: "yellow",
};

/** Prints how the servers stand, and returns the exit status. */
export function showStatuses(statuses: ServerStatus[], configFile: string | undefined, json: boolean): number {
  if (json) printJson({ config: configFile ?? null, servers: statuses });
  else {
    printTable(["SERVER", "STATE", "TOOLS", "LISTED", "TOKENS", "FETCHED"], statuses.map(rowOf), [2, 3, 4]);
    for (const status of statuses) printProblems(status);
    aside(configFile ? `Config: ${configFile}` : 'There is no config yet. "mcp-facade import" makes one.');
  }
  return statuses.some(({ cause }) => cause !== undefined) ? 1 : 0;
}

function rowOf({ name, state, tools, listed, tokens = 0, cacheAgeMs = 0 }: ServerStatus): Piece[] {
  const catalog = tools === undefined ? [] : [`${tools}`, `${listed}`, approximately(tokens), ago(cacheAgeMs)];
  return [name, styled(STYLES[state], state), ...catalog];
}

function printProblems(status: ServerStatus): void {
  const lines = problemLines(status);
  if (lines.length > 0) print(styled(status.cause ? "red" : "yellow", `\n${status.name}:`));
  for (const line of lines) print(`  ${line}`);
}
