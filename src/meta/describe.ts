import * as z from "zod/mini";
import type { Gateway } from "../gateway/gateway.ts";
import { resolveTool } from "../gateway/resolve.ts";
import { textResult } from "../gateway/results.ts";
import { toolText } from "../schema/integers.ts";
import type { Json } from "../wire/json.ts";
import { wholeInstructions } from "./briefing.ts";
import { describedTool } from "./compress.ts";
import { readInput } from "./input.ts";
import { listedAdvice } from "./routes.ts";

const inputSchema = z.strictObject({ tool: z.string() });

/** The `describe` tool: one tool's whole definition. */
export async function describe(gateway: Gateway, args: Json): Promise<Json> {
  const input = readInput(inputSchema, args, 'describe({"tool": "<a name from discover>"})');
  const { server, item, name } = await resolveTool(gateway, input.tool.trim());
  const advice = listedAdvice(server, name);
  const definition = toolText(describedTool(item, name));
  const instructions = wholeInstructions(server);
  const more = [
    advice && `It can be ${advice}.`,
    instructions && `Instructions of server ${server.name}:\n${instructions}`,
  ];
  return textResult(definition, ...more.filter((text): text is string => Boolean(text)));
}
