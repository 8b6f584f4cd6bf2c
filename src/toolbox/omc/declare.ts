import type { ToolAnnotations } from "@modelcontextprotocol/sdk/types.js";
import * as z from "zod";
import { defineTool, type ToolDeclaration, type ToolOutput } from "../../tools/tool.ts";
import { findProject, type Project } from "./project.ts";

export const READS: ToolAnnotations = { readOnlyHint: true, openWorldHint: false };
export const ADDS: ToolAnnotations = { destructiveHint: false, openWorldHint: false };
/** Replaces or removes what is stored. */
export const OVERWRITES: ToolAnnotations = { destructiveHint: true, openWorldHint: false };

export const offset: z.ZodDefault<z.ZodInt> = z.int().min(0).default(0);

const workingDirectory = z.string().optional().describe("A folder in the project (default: the current one)");

interface ProjectTool<Shape extends z.ZodRawShape> extends Pick<ToolDeclaration, "name" | "description"> {
  annotations: ToolAnnotations;
  schema: Shape;
  handler(project: Project, args: z.output<z.ZodObject<Shape>>): ToolOutput | Promise<ToolOutput>;
}

/** A tool that also takes `workingDirectory`, and whose handler gets the project that it names. */
export function defineProjectTool<Shape extends z.ZodRawShape>(tool: ProjectTool<Shape>): ToolDeclaration {
  return defineTool({
    ...tool,
    schema: { ...(tool.schema as z.ZodRawShape), workingDirectory },
    handler: async ({ workingDirectory: given, ...args }, context) =>
      tool.handler(await findProject(context, given), args as z.output<z.ZodObject<Shape>>),
  });
}
