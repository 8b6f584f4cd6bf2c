import * as z from "zod";
import { messageOf } from "../text/message.ts";
import { definitionOf } from "./run.ts";
import type { ToolDeclaration } from "./tool.ts";
import { isZod3, withZod3Schema } from "./zod3.ts";

export interface CheckedTools {
  tools: ToolDeclaration[];
  /** For each declaration that was left out, which it is and why. */
  faults: string[];
}

const hint = z.boolean().optional();
const DECLARATION = z.strictObject({
  name: z.string().regex(/^[\w.-]{1,128}$/, "Use 1 to 128 letters, digits, '_', '-' and '.'"),
  description: z.string(),
  category: z.string().optional(),
  annotations: z
    .looseObject({ readOnlyHint: hint, destructiveHint: hint, idempotentHint: hint, openWorldHint: hint })
    .optional(),
  schema: z.unknown().optional(),
  handler: z.custom<ToolDeclaration["handler"]>((value) => typeof value === "function", "Expected a function"),
});

/** Checks a user's declarations. They may be plain JavaScript, and may use another copy of zod. */
export function checkDeclarations(declarations: readonly unknown[]): CheckedTools {
  const tools = new Map<string, ToolDeclaration>();
  const faults: string[] = [];
  for (const [index, declaration] of declarations.entries()) {
    try {
      const tool = checkDeclaration(declaration);
      if (tools.has(tool.name)) throw new Error("an earlier tool has this name");
      // One schema that cannot be listed would otherwise fail the whole list.
      JSON.stringify(definitionOf(tool));
      tools.set(tool.name, tool);
    } catch (error) {
      const name = (declaration as Partial<ToolDeclaration> | undefined)?.name;
      faults.push(`tool ${name && typeof name === "string" ? JSON.stringify(name) : index + 1}: ${messageOf(error)}`);
    }
  }
  return { tools: [...tools.values()], faults };
}

function checkDeclaration(declaration: unknown): ToolDeclaration {
  const { data, error } = DECLARATION.safeParse(declaration);
  if (error) throw new Error(error.issues.map(({ path, message }) => [...path, message].join(": ")).join("; "));
  const { schema = {} } = data;
  const tool = { ...data, handler: data.handler.bind(declaration) };
  if (schema instanceof z.ZodObject) return { ...tool, schema };
  if (schema instanceof z.core.$ZodObject) return { ...tool, schema: new z.ZodObject(schema._zod.def) };
  if (isZod3(schema)) return withZod3Schema(tool, schema);

  const isShape = typeof schema === "object" && schema !== null && !(schema instanceof z.core.$ZodType);
  const fields = isShape ? Object.values(schema) : [schema];
  if (isShape && fields.every((field) => field instanceof z.core.$ZodType)) {
    return { ...tool, schema: schema as z.ZodRawShape };
  }
  if (fields.every(isZod3)) return withZod3Schema(tool, schema as Parameters<typeof withZod3Schema>[1]);
  throw new Error("schema: Expected z.object({…}) or its fields, such as { path: z.string() }, all from one zod");
}
