import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod/mini";
import type { Origin } from "../config/origin.ts";
import { remove } from "../disk/busy.ts";
import { LOCK_OPTIONS } from "../disk/lock-options.ts";
import { replaceFile } from "../disk/replace.ts";
import { messageOf } from "../text/message.ts";
import { folderOf } from "./files.ts";

// Each batch is a file of its own, so a gateway saves without waiting for others. Only folding them takes a lock.

const toolSchema = z.object({
  server: z.string(),
  /** The server's `entryId`. A record without one counts for every entry of that name. */
  entry: z.optional(z.string()),
  /** The server's own name for it. */
  tool: z.string(),
  calls: z.number(),
  errors: z.number(),
  totalMs: z.number(),
  maxMs: z.number(),
  /** When its calls were last saved, in ms since 1970. */
  lastAt: z.number(),
});

/** How one tool has been used. Arguments and results are never recorded. */
export type ToolUsage = z.infer<typeof toolSchema>;

const TOTAL = "total.json";
const BATCH = /^batch-[\w-]+\.json$/;
const MAX_BATCHES = 50;
/** Those used longest ago make way. */
const MAX_TOOLS = 5000;
/** Longer than the 10 s after which the lock of a killed process counts as stale. */
const PATIENCE = { retries: 60, minTimeout: 20, maxTimeout: 250 };

const fileSchema = z.object({
  format: z.literal(1),
  /** The batches that the total has just taken in: a crash before they are deleted must not count them twice. */
  folded: z.optional(z.array(z.string())),
  tools: z.array(toolSchema),
});

export async function addUsage(origin: Origin, tools: ToolUsage[]): Promise<void> {
  const name = `batch-${Date.now()}-${process.pid}-${Math.random().toString(36).slice(2)}.json`;
  replaceFile(inFolder(origin, name), JSON.stringify({ format: 1, tools }), { mode: 0o600, durable: false });
  if (batchNames(origin).length < MAX_BATCHES) return;
  await fold(origin, 0).catch((error) => {
    // Another gateway is doing the same.
    if (error.code !== "ELOCKED") throw error;
  });
}

/** All that every gateway has saved, one entry for each tool. */
export async function readUsage(origin: Origin): Promise<ToolUsage[]> {
  if (!existsSync(inFolder(origin, ""))) return [];
  return batchNames(origin).length > 0 ? fold(origin, PATIENCE) : read(origin, TOTAL).tools;
}

async function fold(origin: Origin, retries: typeof PATIENCE | 0): Promise<ToolUsage[]> {
  const { default: lockfile } = await import("proper-lockfile");
  const release = await lockfile.lock(inFolder(origin, TOTAL), {
    retries,
    ...LOCK_OPTIONS,
    onCompromised: (error) => origin.warn(`the statistics may miss some calls: ${error.message}`),
  });
  try {
    const total = read(origin, TOTAL);
    const folded = batchNames(origin);
    const batches = folded.filter((name) => !total.folded?.includes(name)).map((name) => read(origin, name));
    const tools = summed([total, ...batches].flatMap((file) => file.tools));
    replaceFile(inFolder(origin, TOTAL), JSON.stringify({ format: 1, folded, tools }), { mode: 0o600 });
    for (const name of folded) remove(inFolder(origin, name));
    return tools;
  } finally {
    await release();
  }
}

export function summed(entries: ToolUsage[]): ToolUsage[] {
  const sums = new Map<string, ToolUsage>();
  for (const entry of entries) {
    const key = `${entry.server}\0${entry.entry}\0${entry.tool}`;
    const sum = sums.get(key) ?? { ...entry, calls: 0, errors: 0, totalMs: 0 };
    sum.calls += entry.calls;
    sum.errors += entry.errors;
    sum.totalMs += entry.totalMs;
    sum.maxMs = Math.max(sum.maxMs, entry.maxMs);
    sum.lastAt = Math.max(sum.lastAt, entry.lastAt);
    sums.set(key, sum);
  }
  return [...sums.values()].sort((a, b) => b.lastAt - a.lastAt).slice(0, MAX_TOOLS);
}

function read(origin: Origin, name: string): z.infer<typeof fileSchema> {
  const file = inFolder(origin, name);
  const text = existsSync(file) && readFileSync(file, "utf8");
  try {
    if (text !== false) return fileSchema.parse(JSON.parse(text));
  } catch (error) {
    origin.warn(`${file} is left out: ${error instanceof SyntaxError ? messageOf(error) : "it is not of format 1"}`);
  }
  return { format: 1, tools: [] };
}

function batchNames(origin: Origin): string[] {
  return readdirSync(inFolder(origin, "")).filter((name) => BATCH.test(name));
}

function inFolder(origin: Origin, name: string): string {
  return join(folderOf(origin, "usage"), name);
}
