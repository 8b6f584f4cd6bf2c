import * as z from "zod";
import type { ToolDeclaration } from "../../tools/tool.ts";
import { defineProjectTool, READS } from "../omc/declare.ts";
import { SESSION_ID } from "../state/files.ts";

const sessionId = z.string().regex(SESSION_ID, "Use letters, digits, '_' and '-'").optional();
const orLatest = sessionId.describe("Default: the latest session");

export const traceTools: readonly ToolDeclaration[] = [
  defineProjectTool({
    annotations: READS,
    name: "trace_timeline",
    description: "Show a session's events in order: hooks, skills, agents, tools and mode changes.",
    schema: {
      sessionId: orLatest,
      filter: z.enum(["all", "hooks", "skills", "agents", "keywords", "tools", "modes"]).default("all"),
      last: z.int().min(1).max(10_000).default(200).describe("How many events, from the end"),
    },
    handler: async (project, args) => (await import("./timeline.ts")).timeline(project, args),
  }),
  defineProjectTool({
    annotations: READS,
    name: "trace_summary",
    description: "Sum up a session's trace: its agents, skills, hooks, tool timings, bottlenecks and files.",
    schema: { sessionId: orLatest },
    handler: async (project, args) => (await import("./summary.ts")).summary(project, args.sessionId),
  }),
  defineProjectTool({
    annotations: READS,
    name: "session_search",
    description: "Search the transcripts, summaries and traces of earlier sessions, newest first.",
    schema: {
      query: z.string().trim().min(1).max(2000).describe("A phrase, or words that must all occur"),
      limit: z.int().min(1).max(1000).default(10),
      sessionId,
      since: z.string().optional().describe("An age such as 30m, 12h, 7d or 2w, or an ISO date"),
      project: z.string().default("current").describe("current, all, or a part of a project's path"),
      caseSensitive: z.boolean().default(false),
      contextChars: z.int().min(0).max(5000).default(120).describe("Shown on each side of a match"),
    },
    handler: async (project, args) => (await import("./search.ts")).searchSessions(project, args),
  }),
];
