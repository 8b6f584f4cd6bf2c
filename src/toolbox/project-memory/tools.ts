import * as z from "zod";
import type { ToolDeclaration } from "../../tools/tool.ts";
import { jsonObject } from "../omc/arguments.ts";
import { ADDS, defineProjectTool, OVERWRITES, offset, READS } from "../omc/declare.ts";
import { addDirective, addNote, mergeIntoMemory, readMemory, replaceMemory } from "./store.ts";

const SECTIONS = [
  "all",
  "techStack",
  "build",
  "conventions",
  "structure",
  "notes",
  "directives",
  "customNotes",
  "userDirectives",
] as const;
const LISTS = ["customNotes", "userDirectives", "hotPaths"];

export const projectMemoryTools: readonly ToolDeclaration[] = [
  defineProjectTool({
    name: "project_memory_read",
    description:
      "Read what is remembered about the project: tech stack, build commands, conventions, notes, directives.",
    annotations: READS,
    schema: { section: z.enum(SECTIONS).default("all"), offset },
    handler: (project, args) => readMemory(project, args.section, args.offset),
  }),
  defineProjectTool({
    name: "project_memory_write",
    description: "Replace the whole project memory, notes and directives included, or merge into it.",
    annotations: OVERWRITES,
    schema: {
      memory: jsonObject({ mebibytes: 8, depth: 64 })
        .refine(
          (memory) => LISTS.every((key) => memory[key] === undefined || Array.isArray(memory[key])),
          `${LISTS.join(", ")} must be arrays`,
        )
        .describe("Keys such as techStack, build, conventions and structure, up to 8 MiB"),
      merge: z.boolean().default(false).describe("Merge deeply, uniting arrays"),
    },
    handler: (project, { memory, merge }) => (merge ? mergeIntoMemory : replaceMemory)(project, memory),
  }),
  defineProjectTool({
    name: "project_memory_add_note",
    description: "Remember a fact about the project for later sessions.",
    annotations: ADDS,
    schema: {
      category: z.string().min(1).max(50).describe("Such as build, test or deploy"),
      content: z.string().min(1).max(1000),
    },
    handler: addNote,
  }),
  defineProjectTool({
    name: "project_memory_add_directive",
    description: "Remember a standing instruction from the user for later sessions.",
    annotations: { ...ADDS, idempotentHint: true },
    schema: {
      directive: z.string().min(1).max(500),
      context: z.string().max(500).default("").describe("Why or when it applies"),
      priority: z.enum(["high", "normal"]).default("normal"),
    },
    handler: addDirective,
  }),
];
