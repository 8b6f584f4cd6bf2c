import { isUtf8 } from "node:buffer";
import { resolveCall } from "../../gateway/resolve.ts";
import { isErrorResult } from "../../gateway/results.ts";
import { keepResultsSwept } from "../../home/results-sweep.ts";
import { callForModel } from "../../meta/call.ts";
import { announce } from "../../serve/announce.ts";
import { warn } from "../../serve/warn.ts";
import { messageOf } from "../../text/message.ts";
import { Json } from "../../wire/json.ts";
import { MAX_MESSAGE_BYTES, TOO_LARGE } from "../../wire/lines.ts";
import { type Command, UsageError } from "../command.ts";
import { SELECTION_OPTIONS, withSelected } from "../selection.ts";
import { note, printJson } from "../terminal/output.ts";
import { printResult, textsOf } from "../terminal/result.ts";

export const command: Command = {
  synopsis: "TOOL [JSON|-]",
  about:
    "Runs a tool and prints the text of its result. The arguments are one JSON object, or - to read it from stdin:\n\n" +
    `  mcp-facade call files__read_text_file '{"path": "notes.md"}' | wc -l\n\n` +
    "With --json, prints the whole result. Exits 1 if the tool reports an error, or --select picks nothing.",
  options: {
    select: { type: "string", value: "EXPR", help: "Print only what this JMESPath expression picks" },
    ...SELECTION_OPTIONS,
  },
  arity: [1, 2],
  async run(input) {
    const [name = "", given = "{}"] = input.args;
    const select = input.options.select as string | undefined;
    if (select !== undefined) await checkSelect(select);
    const args = parseArguments(given === "-" ? await readStdin() : given);
    return withSelected(input, async (gateway, caller) => {
      // This lets `trace` see the call, which doesn't depend on it.
      announce(gateway).catch(() => {});
      keepResultsSwept(gateway.origin);
      const result = await callForModel(gateway, await resolveCall(gateway, name, caller), args, caller, select);
      const miss = select === undefined ? undefined : missOf(result);
      if (input.json) printJson(result);
      else if (miss) warn(miss);
      else printResult(result);
      return miss || isErrorResult(result) ? 1 : 0;
    });
  },
};

async function checkSelect(expression: string): Promise<void> {
  const { checkExpression } = await import("../../meta/results/fit.ts");
  try {
    checkExpression(expression);
  } catch (error) {
    throw new UsageError(messageOf(error), { cause: error });
  }
}

/**
 * The reason why `--select` picked nothing, if so. What it picks is JSON, so any other text is such a reason, and must
 * stay out of a pipe.
 */
function missOf(selected: Json): string | undefined {
  const [text = ""] = textsOf(selected);
  return isErrorResult(selected) || Json.fromText(text) ? undefined : text;
}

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
  return Json.fromText(args.text) as Json;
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
