// The tasks and messages that the two agents leave for each other in `.omc/state/interop`, one file each.
import { createHash, randomBytes } from "node:crypto";
import * as z from "zod";
import { clipped, oneLine } from "../../text/line.ts";
import type { ToolOutput } from "../../tools/tool.ts";
import { pathIn } from "../omc/confine.ts";
import { storedOutput } from "../omc/data.ts";
import { writeText } from "../omc/files.ts";
import { type JsonObject, writeJson } from "../omc/json.ts";
import { withLock } from "../omc/lock.ts";
import type { Project } from "../omc/project.ts";
import { listing, readRecord, readRecords, shortened } from "./records.ts";

type Side = "omc" | "omx";
type Addressed = JsonObject & { target: Side };

interface Selection {
  source?: Side | undefined;
  limit: number;
}

const MAX_INLINE_BYTES = 2048;
const SUMMARY_CHARS = 160;
const RESULT_CHARS = 200;
const JSON_FILE = /\.json$/;
/** How each kind of record is stored: its folder, the start of its id, and its text, which may go to an artifact. */
const KINDS = {
  tasks: {
    prefix: "task",
    field: "description",
    artifact: { kind: "task-description", retention: "until-completion" },
  },
  messages: { prefix: "msg", field: "content", artifact: { kind: "message-content", retention: "session" } },
} as const;
const ADDRESSED = { id: z.string(), source: z.string(), target: z.string() };
const TASK = z.looseObject({ ...ADDRESSED, description: z.string(), createdAt: z.string(), status: z.string() });
const MESSAGE = z.looseObject({ ...ADDRESSED, content: z.string(), timestamp: z.string(), read: z.boolean() });

export function sendTask(project: Project, task: Addressed & { description: string }): ToolOutput {
  return send(project, "tasks", { ...task, createdAt: new Date().toISOString(), status: "pending" });
}

export function sendMessage(project: Project, message: Addressed & { content: string }): ToolOutput {
  return send(project, "messages", { ...message, timestamp: new Date().toISOString(), read: false });
}

export function readResults(
  project: Project,
  { source, status, limit }: Selection & { status?: string | undefined },
): ToolOutput {
  const folder = interopPath(project, "tasks");
  const { records, skipped } = readRecords(folder, JSON_FILE, TASK);
  const tasks = records
    .filter(({ value }) => (!source || value.source === source) && (!status || value.status === status))
    .sort((a, b) => newestFirst(a.value.createdAt, b.value.createdAt));
  const shown = tasks.slice(0, limit).map(({ file, value: { context, ...task } }) => {
    // The context may be large, so the list only names the file that has it.
    return shortened(context ? { ...task, contextIn: file } : task, ["result"], RESULT_CHARS, file);
  });
  return listing(folder, shown, tasks.length, skipped);
}

export async function readMessages(
  project: Project,
  { source, unreadOnly, limit, markAsRead }: Selection & { unreadOnly: boolean; markAsRead: boolean },
): Promise<ToolOutput> {
  const folder = interopPath(project, "messages");
  const { records, skipped } = readRecords(folder, JSON_FILE, MESSAGE);
  const messages = records
    .filter(({ value }) => (!source || value.source === source) && !(unreadOnly && value.read))
    .sort((a, b) => newestFirst(a.value.timestamp, b.value.timestamp));
  const shown = messages.slice(0, limit);
  const toMark = shown.filter(({ value }) => markAsRead && !value.read);
  for (const { file } of toMark) await withLock(file, project.signal, () => markRead(file));
  const values = shown.map(({ value }) => value);
  return listing(folder, values, messages.length, skipped, toMark.length);
}

function markRead(file: string): void {
  const message = readRecord(file, MESSAGE);
  if (message) writeJson(file, { ...message, read: true });
}

/** Stores a record. Of a long text it keeps the start, and names the file that the whole went to. */
function send(project: Project, folder: keyof typeof KINDS, given: Addressed): ToolOutput {
  const { prefix, field, artifact } = KINDS[folder];
  const id = `${prefix}-${Date.now()}-${randomBytes(5).toString("hex").slice(1)}`;
  const source = given.target === "omc" ? "omx" : "omc";
  const record: JsonObject = { id, source, ...given };
  const text = given[field] as string;
  const sizeBytes = Buffer.byteLength(text);
  if (sizeBytes > MAX_INLINE_BYTES) {
    const path = interopPath(project, "artifacts", artifact.kind, `${id}.md`);
    writeText(path, text);
    record[field] = clipped(oneLine(text), SUMMARY_CHARS);
    record[`${field}Artifact`] = {
      ...artifact,
      path,
      contentHash: createHash("sha256").update(text).digest("hex"),
      createdAt: new Date().toISOString(),
      producer: { system: source, component: "interop-shared-state" },
      sizeBytes,
    };
  }
  const file = interopPath(project, folder, `${id}.json`);
  writeJson(file, record);
  return storedOutput({ ...record, context: undefined, metadata: undefined }, file, "");
}

function interopPath(project: Project, ...names: string[]): string {
  return pathIn(project.omc, "state", "interop", ...names);
}

function newestFirst(a: string, b: string): number {
  return (Date.parse(b) || 0) - (Date.parse(a) || 0);
}
