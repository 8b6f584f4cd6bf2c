import * as z from "zod";
import { defineTool, type ToolDeclaration } from "../../tools/tool.ts";
import { READS } from "../omc/declare.ts";

const projectRoot = z.string().max(500).optional().describe("A folder in the project (default: the current one)");

export const skillTools: readonly ToolDeclaration[] = [
  defineTool({
    annotations: READS,
    name: "load_omc_skills_local",
    description: "List the project's skills, with their triggers and files.",
    schema: { projectRoot },
    handler: async (args, context) => (await import("./list.ts")).listSkills(["project"], context, args.projectRoot),
  }),
  defineTool({
    annotations: READS,
    name: "load_omc_skills_global",
    description: "List the user's skills, which apply in every project, with their triggers and files.",
    schema: {},
    handler: async (_args, context) => (await import("./list.ts")).listSkills(["user"], context),
  }),
  defineTool({
    annotations: READS,
    name: "list_omc_skills",
    description: "List the project's and the user's skills together.",
    schema: { projectRoot },
    handler: async (args, context) =>
      (await import("./list.ts")).listSkills(["project", "user"], context, args.projectRoot),
  }),
];
