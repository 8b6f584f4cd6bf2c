import type { CallToolResult } from "@modelcontextprotocol/sdk/types.js";
import * as z from "zod";
import { messageOf } from "../../wire/errors.ts";
import type { ToolDefinition } from "../../wire/protocol.ts";
import type { ToolContext, ToolDeclaration } from "./tool.ts";

const schemas = new WeakMap<ToolDeclaration, z.ZodObject>();

/** The tool as `tools/list` shows it. */
export function definitionOf(tool: ToolDeclaration): ToolDefinition {
  const { name, description, annotations } = tool;
  return {
    name,
    description,
    annotations,
    inputSchema: z.toJSONSchema(schemaOf(tool), { io: "input", unrepresentable: "any" }),
  };
}

/** Checks the arguments and runs the handler. Never rejects. */
export async function runTool(tool: ToolDeclaration, args: unknown, context: ToolContext): Promise<CallToolResult> {
  try {
    const parsed = await schemaOf(tool).safeParseAsync(args);
    if (!parsed.success) throw new Error(`Invalid arguments for ${tool.name}:\n${z.prettifyError(parsed.error)}`);
    const output = await tool.handler(parsed.data, context);
    return typeof output === "string" ? { content: [{ type: "text", text: output }] } : output;
  } catch (error) {
    return { content: [{ type: "text", text: messageOf(error) }], isError: true };
  }
}

export function schemaOf(tool: ToolDeclaration): z.ZodObject {
  let schema = schemas.get(tool);
  if (!schema) {
    const given = tool.schema instanceof z.ZodObject ? tool.schema : z.object(tool.schema);
    schema = given.def.catchall ? given : given.strict();
    schemas.set(tool, schema);
  }
  return schema;
}
