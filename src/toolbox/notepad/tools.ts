import * as z from "zod";
import type { ToolDeclaration } from "../../tools/tool.ts";
import { pageOfText } from "../answer.ts";
import { ADDS, defineProjectTool, OVERWRITES, offset, READS } from "../omc/declare.ts";
import { addEntry, notepadStats, pruneNotepad, readNotepad, WORKING_DAYS, writePriority } from "./store.ts";

const entry = { content: z.string().min(1).max(4000) };

export const notepadTools: readonly ToolDeclaration[] = [
  defineProjectTool({
    name: "notepad_read",
    description: "Read the project's notepad, or one section of it.",
    annotations: READS,
    schema: { section: z.enum(["all", "priority", "working", "manual"]).default("all"), offset },
    handler: (project, args) => pageOfText(readNotepad(project, args.section), args.offset),
  }),
  defineProjectTool({
    name: "notepad_write_priority",
    description: "Replace the notepad's Priority Context: what every session must know. Aim for 500 characters.",
    annotations: OVERWRITES,
    schema: { content: z.string().max(2000) },
    handler: (project, { content }) => writePriority(project, content),
  }),
  defineProjectTool({
    name: "notepad_write_working",
    description: `Add a short-lived note to the notepad's Working Memory, and prune those older than ${WORKING_DAYS} days.`,
    annotations: OVERWRITES,
    schema: entry,
    handler: (project, { content }) => addEntry(project, "working", content),
  }),
  defineProjectTool({
    name: "notepad_write_manual",
    description: "Add a permanent note to the notepad's MANUAL section.",
    annotations: ADDS,
    schema: entry,
    handler: (project, { content }) => addEntry(project, "manual", content),
  }),
  defineProjectTool({
    name: "notepad_prune",
    description: "Remove the notepad's Working Memory entries older than daysOld.",
    annotations: OVERWRITES,
    schema: { daysOld: z.int().min(1).max(365).default(WORKING_DAYS) },
    handler: (project, { daysOld }) => pruneNotepad(project, daysOld),
  }),
  defineProjectTool({
    name: "notepad_stats",
    description: "Show the notepad's size, number of working entries and oldest entry.",
    annotations: READS,
    schema: {},
    handler: notepadStats,
  }),
];
