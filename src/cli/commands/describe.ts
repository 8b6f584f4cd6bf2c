import { describe } from "../../meta/describe.ts";
import { parseTool, toolText } from "../../schema/integers.ts";
import { Json } from "../../wire/json.ts";
import type { ToolDefinition } from "../../wire/protocol.ts";
import type { Command } from "../command.ts";
import { SELECTION_OPTIONS, withSelected } from "../selection.ts";
import { print, printJson } from "../terminal/output.ts";
import { textsOf } from "../terminal/result.ts";

export const command: Command = {
  synopsis: "TOOL",
  about: "Prints a tool's whole definition, then its server's instructions. With --json, the definition alone.",
  options: SELECTION_OPTIONS,
  arity: [1, 1],
  run: (input) =>
    withSelected(input, async (gateway) => {
      const [definition = "{}", instructions] = textsOf(await describe(gateway, Json.of({ tool: input.args[0] })));
      printJson(Json.parse(toolText(parseTool(definition) as ToolDefinition, 2), 0));
      if (instructions && !input.json) print(`\n${instructions}`);
      return 0;
    }),
};
