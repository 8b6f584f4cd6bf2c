import * as z from "zod";

const DAY_MS = 86_400_000;

export const schema = z.object({
  action: z.enum(["execute", "interrupt", "reset", "get_state", "get_output"]),
  researchSessionID: z
    .string()
    .regex(/^[^/\\]{1,255}$/)
    .describe("Any name; each has its own process"),
  code: z.string().optional(),
  executionLabel: z.string().max(200).optional(),
  executionTimeout: z.number().positive().max(DAY_MS).default(300_000).describe("ms"),
  queueTimeout: z.number().min(0).max(DAY_MS).default(30_000).describe("ms to wait for earlier code"),
  offset: z.int().min(0).default(0),
  projectDir: z.string().optional().describe("Working folder; its .venv is used"),
});

export type ReplArguments = z.output<typeof schema>;
