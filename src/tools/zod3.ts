import { toJsonSchemaCompat } from "@modelcontextprotocol/sdk/server/zod-json-schema-compat.js";
import * as z3 from "zod/v3";
import { invalidArguments, passThroughSchema } from "./run.ts";
import type { ToolDeclaration } from "./tool.ts";

/** Checks the shape, since `instanceof` recognises only our own copy of zod. */
export function isZod3(value: unknown): value is z3.ZodTypeAny {
  return typeof (value as z3.ZodTypeAny | undefined)?._def?.typeName === "string";
}

/** The tool with a zod 3 schema, which zod 4 can neither print nor run. */
export function withZod3Schema(
  tool: Omit<ToolDeclaration, "schema">,
  given: z3.ZodTypeAny | z3.ZodRawShape,
): ToolDeclaration {
  const schema = strict(isZod3(given) ? given : z3.object(given));
  return {
    ...tool,
    schema: passThroughSchema(toJsonSchemaCompat(schema as z3.AnyZodObject)),
    async handler(args, context) {
      const parsed = await schema.safeParseAsync(args);
      if (!parsed.success) throw invalidArguments(tool.name, parsed.error);
      return tool.handler(parsed.data, context);
    },
  };
}

function strict(schema: z3.ZodTypeAny): z3.ZodTypeAny {
  const def = schema._def;
  // `refine` wraps the object.
  if (def.typeName === "ZodEffects") return new z3.ZodEffects({ ...def, schema: strict(def.schema) });
  if (def.typeName !== "ZodObject") throw new Error(`schema: Expected z.object({…}), not a ${def.typeName}`);
  return def.unknownKeys === "strip" ? (schema as z3.AnyZodObject).strict() : schema;
}
