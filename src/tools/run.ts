import type { CallToolResult } from "@modelcontextprotocol/sdk/types.js";
import * as z from "zod";
import { messageOf } from "../text/message.ts";
import type { ToolDefinition } from "../wire/protocol.ts";
import { resultOf } from "./result.ts";
import type { ToolContext, ToolDeclaration } from "./tool.ts";

const schemas = new WeakMap<ToolDeclaration, z.ZodObject>();

/** The tool as `tools/list` shows it. */
export function definitionOf(tool: ToolDeclaration): ToolDefinition {
  const { name, description, annotations } = tool;
  return {
    name,
    description,
    annotations,
    inputSchema: z.toJSONSchema(schemaOf(tool), { io: "input", unrepresentable: "any", override: addOwnMetadata }),
  };
}

/** Checks the arguments and runs the handler. Never rejects. */
export async function runTool(tool: ToolDeclaration, args: unknown, context: ToolContext): Promise<CallToolResult> {
  try {
    const parsed = await schemaOf(tool).safeParseAsync(args);
    if (!parsed.success) {
      const error = invalidArguments(tool.name, parsed.error);
      if (parsed.error.issues.some(({ code }) => code === "unrecognized_keys")) {
        error.message += `\nIts parameters: ${Object.keys(schemaOf(tool).shape).join(", ") || "none"}.`;
      }
      throw error;
    }
    return resultOf(await tool.handler(parsed.data, context));
  } catch (error) {
    return { content: [{ type: "text", text: messageOf(error) }], isError: true };
  }
}

function schemaOf(tool: ToolDeclaration): z.ZodObject {
  let schema = schemas.get(tool);
  if (!schema) {
    const given = tool.schema instanceof z.ZodObject ? tool.schema : z.object(tool.schema);
    schema = given.def.catchall ? given : given.strict();
    schemas.set(tool, schema);
  }
  return schema;
}

/** A schema that shows itself as `inputSchema` and lets any object pass, for a tool whose arguments are checked later. */
export function passThroughSchema(inputSchema: unknown): z.ZodObject {
  return z.looseObject({}).meta({ ...(inputSchema as object) });
}

export function invalidArguments(tool: string, error: Parameters<typeof z.prettifyError>[0]): Error {
  return new Error(`Invalid arguments for ${tool}:\n${z.prettifyError(error)}`);
}

/** Early releases of zod 4 keep descriptions in a registry of their own, which our copy cannot see. */
function addOwnMetadata({ zodSchema, jsonSchema }: { zodSchema: z.core.$ZodType; jsonSchema: object }): void {
  if (!z.globalRegistry.get(zodSchema)) Object.assign(jsonSchema, (zodSchema as Partial<z.ZodType>).meta?.());
}
