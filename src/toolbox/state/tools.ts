import * as z from "zod";
import type { ToolDeclaration } from "../../tools/tool.ts";
import { jsonObject } from "../omc/arguments.ts";
import { defineProjectTool, OVERWRITES, READS } from "../omc/declare.ts";
import { MODES, SESSION_ID, WRITABLE_MODES } from "./files.ts";
import { listActive, readState, statusOfAll, statusOfMode } from "./report.ts";
import { writeState } from "./write.ts";

const MAX_KEYS = 100;
const mode = z.enum(MODES);
const session_id = z
  .string()
  .regex(SESSION_ID, "Use letters, digits, '_' and '-', starting with a letter or digit")
  .optional();
const text = (max: number): z.ZodOptional<z.ZodString> => z.string().max(max).optional();

export const stateTools: readonly ToolDeclaration[] = [
  defineProjectTool({
    name: "state_read",
    description: "Read a workflow mode's saved state: one session's, or without session_id, every session's.",
    annotations: READS,
    schema: { mode, session_id },
    handler: (project, args) => readState(project, args.mode, args.session_id),
  }),
  defineProjectTool({
    name: "state_write",
    description: "Save a workflow mode's state, such as its phase and iteration, for a session.",
    annotations: OVERWRITES,
    schema: {
      mode: z.enum(WRITABLE_MODES),
      session_id,
      active: z.boolean().optional(),
      iteration: z.number().optional(),
      max_iterations: z.number().optional(),
      current_phase: text(200),
      // oh-my-claudecode's self-improve skill passes it.
      status: text(200),
      task_description: text(2000),
      plan_path: text(500),
      started_at: text(100),
      completed_at: text(100),
      error: text(2000),
      state: jsonObject({ mebibytes: 1, depth: 10 })
        .refine((state) => Object.keys(state).length <= MAX_KEYS, `More than ${MAX_KEYS} keys`)
        .meta({ maxProperties: MAX_KEYS, description: "More fields, up to 1 MiB and 10 levels" })
        .optional(),
      merge: z.boolean().optional().describe("Keep the fields not given (default: only for autopilot and team)"),
    },
    handler: (project, { mode, session_id, state, merge, ...named }) =>
      writeState(project, { mode, session: session_id, fields: { ...state, ...named }, merge }),
  }),
  defineProjectTool({
    name: "state_clear",
    description: "Cancel a workflow mode by deleting its state: one session's, or without session_id, the shared one.",
    annotations: OVERWRITES,
    schema: { mode, session_id, all: z.boolean().default(false).describe("Clear it in every session") },
    handler: async (project, { mode, session_id, all }) =>
      (await import("./clear.ts")).clearState(project, mode, session_id, all),
  }),
  defineProjectTool({
    name: "state_list_active",
    description: "List the active workflow modes and their sessions.",
    annotations: READS,
    schema: { session_id, all: z.boolean().default(false).describe("Look beyond $OMC_SESSION_ID") },
    handler: (project, { session_id, all }) =>
      listActive(project, session_id ?? (all ? undefined : project.origin.env.OMC_SESSION_ID || undefined)),
  }),
  defineProjectTool({
    name: "state_get_status",
    description: "Show whether a workflow mode is active and where its state is, or without mode, the status of each.",
    annotations: READS,
    schema: { mode: mode.optional(), session_id },
    handler: (project, args) =>
      args.mode ? statusOfMode(project, args.mode, args.session_id) : statusOfAll(project, args.session_id),
  }),
];
