import * as z from "zod";
import type { ToolDeclaration } from "../../tools/tool.ts";
import { jsonObject } from "../omc/arguments.ts";
import { ADDS, defineProjectTool, READS } from "../omc/declare.ts";
import { NAME, NAME_RULE } from "./names.ts";

const STATUSES = ["pending", "in_progress", "completed", "failed"] as const;
const side = z.enum(["omc", "omx"]);
const text = z.string().min(1).max(1_000_000);
const extras = jsonObject({ mebibytes: 1, depth: 32 }).optional();
const name = z.string().regex(NAME, NAME_RULE);
const limit = (byDefault: number): z.ZodDefault<z.ZodInt> => z.int().min(1).max(1000).default(byDefault);

export const interopTools: readonly ToolDeclaration[] = [
  defineProjectTool({
    name: "interop_send_task",
    description: "Leave a task for the other agent: omc is oh-my-claudecode, omx is oh-my-codex.",
    annotations: ADDS,
    schema: {
      target: side,
      type: z.enum(["analyze", "implement", "review", "test", "custom"]),
      description: text,
      context: extras,
      files: z.array(z.string()).optional(),
    },
    handler: async (project, args) => (await import("./exchange.ts")).sendTask(project, args),
  }),
  defineProjectTool({
    name: "interop_read_results",
    description: "List the tasks that omc and omx left for each other, with their results, newest first.",
    annotations: READS,
    schema: { source: side.optional(), status: z.enum(STATUSES).optional(), limit: limit(10) },
    handler: async (project, args) => (await import("./exchange.ts")).readResults(project, args),
  }),
  defineProjectTool({
    name: "interop_send_message",
    description: "Leave a message for omc or omx.",
    annotations: ADDS,
    schema: { target: side, content: text, metadata: extras },
    handler: async (project, args) => (await import("./exchange.ts")).sendMessage(project, args),
  }),
  defineProjectTool({
    name: "interop_read_messages",
    description: "Read the messages between omc and omx, newest first.",
    annotations: ADDS,
    schema: {
      source: side.optional(),
      unreadOnly: z.boolean().default(false),
      limit: limit(10),
      markAsRead: z.boolean().default(false).describe("Mark the messages shown"),
    },
    handler: async (project, args) => (await import("./exchange.ts")).readMessages(project, args),
  }),
  defineProjectTool({
    name: "interop_list_omx_teams",
    description: "List the project's oh-my-codex teams and their workers.",
    annotations: READS,
    schema: {},
    handler: async (project) => (await import("./teams.ts")).listTeams(project),
  }),
  defineProjectTool({
    name: "interop_send_omx_message",
    description: "Put a message in the mailbox of an oh-my-codex worker, or of the whole team.",
    annotations: ADDS,
    schema: {
      teamName: name,
      fromWorker: name,
      toWorker: z.string().optional().describe("Needed unless broadcast"),
      body: text,
      broadcast: z.boolean().default(false).describe("Send to every worker but the sender"),
    },
    handler: async (project, args) => (await import("./mailbox.ts")).sendMail(project, args),
  }),
  defineProjectTool({
    name: "interop_read_omx_messages",
    description: "Read the latest messages in an oh-my-codex worker's mailbox.",
    annotations: READS,
    schema: { teamName: name, workerName: name, limit: limit(20) },
    handler: async (project, args) => (await import("./mailbox.ts")).readMail(project, args),
  }),
  defineProjectTool({
    name: "interop_read_omx_tasks",
    description: "List the tasks of an oh-my-codex team.",
    annotations: READS,
    schema: { teamName: name, status: z.enum([...STATUSES, "blocked"]).optional(), limit: limit(20) },
    handler: async (project, args) => (await import("./teams.ts")).readTeamTasks(project, args),
  }),
];
