import type { Gateway } from "../../gateway/gateway.ts";
import { gatherListed, toolListing } from "../../meta/listing.ts";
import { summary } from "../../meta/summary.ts";
import { approximately, toolTokens } from "../../meta/tokens.ts";
import { DIGITS, toolsResult } from "../../schema/integers.ts";
import { warn } from "../../serve/warn.ts";
import { counted } from "../../text/count.ts";
import type { ToolDefinition } from "../../wire/protocol.ts";
import type { Command } from "../command.ts";
import { SELECTION_OPTIONS, withSelected } from "../selection.ts";
import { aside, printJson, printTable, styled } from "../terminal/output.ts";

/** The longest that a timer can run: each server's own `startTimeoutMs` ends the wait. */
const NO_DEADLINE_MS = 2 ** 31 - 1;

export const command: Command = {
  synopsis: "",
  about:
    'Lists the tools that a host is given: the "used" ones, then discover, describe and call.\n' +
    "With --json, prints the answer to tools/list. Exits 1 if a server had to be left out.",
  options: { all: { type: "boolean", short: "a", help: "Every tool that can be called" }, ...SELECTION_OPTIONS },
  arity: [0, 0],
  run: (input) =>
    withSelected(input, async (gateway) => {
      const all = input.options.all === true;
      const leftOut = await (all
        ? gateway.gatherer.gather(gateway.servers, "tools", NO_DEADLINE_MS)
        : gatherListed(gateway, NO_DEADLINE_MS));
      const tools = all ? everyTool(gateway) : toolListing(gateway);
      if (input.json) printJson(tools.some((tool) => tool[DIGITS]) ? toolsResult(tools) : { tools });
      else printTools(tools, all);
      for (const { server, failure } of leftOut)
        warn(`${server.name} was left out: ${failure ?? "it is still loading"}`);
      return leftOut.length > 0 ? 1 : 0;
    }),
};

function everyTool({ servers }: Gateway): ToolDefinition[] {
  return servers.flatMap((server) => server.tools?.permitted.map(({ item, name }) => ({ ...item, name })) ?? []);
}

function printTools(tools: ToolDefinition[], all: boolean): void {
  printTable(
    [],
    tools.map((tool) => [styled("bold", tool.name), summary(tool)]),
  );
  const size = `${counted(tools.length, "tool")}, ${approximately(toolTokens(tools))} tokens`;
  aside(all ? `${size}.` : `${size}: this is what a host sees. --all lists every tool.`);
}
