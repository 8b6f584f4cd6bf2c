import { withEditLock } from "../../config/lock.ts";
import type { Gateway } from "../../gateway/gateway.ts";
import { readUsage, summed, type ToolUsage } from "../../home/usage-files.ts";
import { ago } from "../../meta/status.ts";
import { approximately } from "../../meta/tokens.ts";
import { counted } from "../../text/count.ts";
import { seconds } from "../../time/wait.ts";
import { type Command, USER_OPTION } from "../command.ts";
import { SELECTION_OPTIONS, withNamed } from "../selection.ts";
import { print, printJson, printTable, styled } from "../terminal/output.ts";
import { applySuggestions } from "./stats/apply.ts";
import { printSavings, savingsOf } from "./stats/savings.ts";
import { MIN_CALLS, type Suggestion, suggestUsed } from "./stats/suggest.ts";

const SHOWN_TOOLS = 25;

export const command: Command = {
  synopsis: "[SERVER...]",
  about:
    'Shows calls, errors and times for each tool, the size of the definitions, and which tools are worth listing in "used".\n' +
    "Starts no server. The record holds no arguments or results, and never leaves this machine.",
  options: {
    apply: { type: "boolean", help: 'Add the suggested tools to "used" in the config' },
    ...SELECTION_OPTIONS,
    user: USER_OPTION,
  },
  arity: [0, Number.POSITIVE_INFINITY],
  run: (input) =>
    withNamed(input, async (gateway) => {
      for (const server of gateway.upstreams) server.lease?.acceptAnyCatalog();
      const usage = await usageOf(gateway);
      const savings = savingsOf(gateway);
      const suggestions = suggestUsed(gateway, usage);
      const wanted = input.options.apply === true && suggestions.length > 0;
      const written = wanted
        ? await withEditLock(gateway.origin, () => applySuggestions(gateway, suggestions))
        : undefined;
      if (input.json) {
        const suggested = suggestions.map(({ server, tools, tokens }) => ({ server: server.name, tools, tokens }));
        printJson({ tools: usage, savings, suggested, written: written ?? null });
      } else {
        printUsage(usage);
        printSavings(savings, gateway.config.profile);
        printSuggestions(suggestions, written);
      }
      return 0;
    }),
};

/** Most called first. The record also has the calls made under other configs. */
async function usageOf({ servers, origin }: Gateway): Promise<ToolUsage[]> {
  const entries = new Map(servers.map(({ name, entry }) => [name, entry]));
  const ours = (await readUsage(origin)).filter(
    ({ server, entry }) => entries.has(server) && (!entry || entry === entries.get(server)),
  );
  return summed(ours.map((each) => ({ ...each, entry: undefined }))).sort((a, b) => b.calls - a.calls);
}

function printUsage(usage: ToolUsage[]): void {
  const rows = usage
    .slice(0, SHOWN_TOOLS)
    .map(({ server, tool, calls, errors, totalMs, maxMs, lastAt }) => [
      `${server}__${tool}`,
      `${calls}`,
      styled(errors > 0 ? "red" : "dim", `${errors}`),
      duration(totalMs / calls),
      duration(maxMs),
      ago(Date.now() - lastAt),
    ]);
  if (rows.length > 0) printTable(["TOOL", "CALLS", "ERRORS", "MEAN", "SLOWEST", "LAST"], rows, [1, 2, 3, 4]);
  else print("No calls have been recorded yet.");
  if (usage.length > rows.length) print(styled("dim", `and ${usage.length - rows.length} more, which --json has`));
}

function printSuggestions(suggestions: Suggestion[], written: string | undefined): void {
  if (suggestions.length === 0) {
    print(`\nNothing to add to "used". A tool is suggested after ${MIN_CALLS} successful calls.`);
    return;
  }
  print(styled("bold", written ? `\nAdded to "used" in ${written}` : '\nWorth adding to "used"'));
  for (const { server, tools, tokens } of suggestions) {
    print(`  ${server.name}: ${tools.join(", ")}`, styled("dim", ` (${approximately(tokens)} tokens)`));
  }
  const count = counted(suggestions.flatMap(({ tools }) => tools).length, "tool");
  if (!written) print(`A listed tool needs no search first. To list ${count}, run this again with --apply.`);
}

function duration(ms: number): string {
  return ms < 1000 ? `${Math.max(1, Math.round(ms))} ms` : seconds(ms);
}
