import { isUtf8 } from "node:buffer";
import { callTool } from "../gateway/call.ts";
import { resolveTool } from "../gateway/resolve.ts";
import { isErrorResult } from "../gateway/results.ts";
import { messageOf } from "../wire/errors.ts";
import { Json } from "../wire/json.ts";
import { MAX_MESSAGE_BYTES, TOO_LARGE } from "../wire/lines.ts";
import { type Command, UsageError } from "./command.ts";
import { note, printJson } from "./output.ts";
import { printResult } from "./result.ts";
import { SELECTION_OPTIONS, selectionOf } from "./selection.ts";
import { withGateway } from "./terminal.ts";

export const command: Command = {
  synopsis: "TOOL [JSON|-]",
  about:
    "Runs a tool and prints the text of its result. The arguments are one JSON object, or - to read it from stdin:\n\n" +
    `  mcp-facade call files__read_text_file '{"path": "notes.md"}' | wc -l\n\n` +
    "With --json, prints the whole result. Exits 1 if the tool reports an error.",
  options: SELECTION_OPTIONS,
  arity: [1, 2],
  async run(input) {
    const [name = "", given = "{}"] = input.args;
    const selection = selectionOf(input);
    const args = parseArguments(given === "-" ? await readStdin() : given);
    return withGateway(selection, async (gateway, caller) => {
      const result = await callTool(gateway, await resolveTool(gateway, name), args, caller);
      if (input.json) printJson(result);
      else printResult(result);
      return isErrorResult(result) ? 1 : 0;
    });
  },
};

function parseArguments(text: string): Json {
  let args: Json;
  try {
    // Trimming drops a BOM too.
    args = Json.parse(text.trim());
  } catch (error) {
    const cause = text.trim() ? `are not JSON (${messageOf(error)})` : "are empty";
    throw new UsageError(`the arguments ${cause}. Quote them for the shell, as in '{"name": "value"}'`, {
      cause: error,
    });
  }
  if (args.kind !== "object")
    throw new UsageError(`the arguments must be a JSON object, but their type is ${args.kind}`);
  // They are sent as they stand, and a message is one line. In valid JSON a line break is only white space.
  return /[\r\n]/.test(args.text) ? Json.parse(args.text.replace(/[\r\n]/g, " ")) : args;
}

async function readStdin(): Promise<string> {
  if (process.stdin.isTTY) note("Type the arguments as JSON, then Ctrl+D.");
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of process.stdin) {
    size += chunk.length;
    if (size > MAX_MESSAGE_BYTES) throw new UsageError(`the arguments are ${TOO_LARGE}`);
    chunks.push(chunk);
  }
  const bytes = Buffer.concat(chunks);
  if (!isUtf8(bytes)) throw new UsageError("the arguments on stdin are not UTF-8");
  return bytes.toString();
}
