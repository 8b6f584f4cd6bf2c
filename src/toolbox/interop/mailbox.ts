import { randomUUID } from "node:crypto";
import { appendFileSync, mkdirSync } from "node:fs";
import { dirname } from "node:path";
import * as z from "zod";
import { messageOf } from "../../text/message.ts";
import { isRecord } from "../../text/record.ts";
import type { ToolOutput } from "../../tools/tool.ts";
import { setAside } from "../omc/files.ts";
import { inspect, type JsonObject, writeJson } from "../omc/json.ts";
import { withFolderLock } from "../omc/lock.ts";
import type { Project } from "../omc/project.ts";
import { NAME, NAME_RULE } from "./names.ts";
import { listing, readRecord, shortened } from "./records.ts";
import { readTeam, teamPath } from "./teams.ts";

export interface Mail {
  teamName: string;
  fromWorker: string;
  toWorker?: string | undefined;
  body: string;
  broadcast: boolean;
}

type Mailbox = JsonObject & { worker: string; messages: unknown[] };

const BODY_CHARS = 300;

export async function sendMail(project: Project, mail: Mail): Promise<string> {
  const { OMX_OMC_INTEROP_ENABLED: enabled, OMX_OMC_INTEROP_MODE: mode } = project.origin.env;
  if (enabled !== "1" || mode?.toLowerCase() !== "active") {
    throw new Error("Writing to a team's mailboxes needs OMX_OMC_INTEROP_ENABLED=1 and OMX_OMC_INTEROP_MODE=active.");
  }
  const { teamName, fromWorker, toWorker, broadcast } = mail;
  if (!broadcast && !toWorker) throw new Error("Give toWorker, or broadcast: true.");
  const members = (): string[] => readTeam(project, teamName).workers.map(({ name }) => name);
  const recipients = new Set(broadcast ? members().filter((name) => name !== fromWorker) : [toWorker ?? ""]);
  if (recipients.size === 0) return `Nothing was sent: team ${teamName} has no other worker.`;

  // One mailbox that fails must not hide which others have the message, or a retry would send it twice.
  const lines: string[] = [];
  let failed = false;
  for (const worker of recipients) {
    try {
      lines.push(await deliver(project, mail, worker));
    } catch (error) {
      failed = true;
      lines.push(`Not sent to ${JSON.stringify(worker)}: ${messageOf(error)}`);
    }
  }
  if (failed) throw new Error(lines.join("\n"));
  return lines.join("\n");
}

export function readMail(
  project: Project,
  { teamName, workerName, limit }: { teamName: string; workerName: string; limit: number },
): ToolOutput {
  const file = mailboxFile(project, teamName, workerName);
  const messages = readMailbox(file, workerName).messages.filter(isRecord);
  const shown = messages
    .slice(-limit)
    .map(({ notified_at, ...message }) => shortened(message, ["body"], BODY_CHARS, file));
  return listing(file, shown, messages.length);
}

async function deliver(project: Project, mail: Mail, worker: string): Promise<string> {
  const { teamName: team, fromWorker, body } = mail;
  const file = mailboxFile(project, team, worker);
  const events = teamPath(project, team, "events", "events.ndjson");
  return withFolderLock(teamPath(project, team, "mailbox", `.lock-${worker}`), project.signal, () => {
    const [message_id, created_at] = [randomUUID(), new Date().toISOString()];
    const { value: stored, damage } = inspect(() => readMailbox(file, worker));
    const kept = damage ? setAside(file) : "";
    const message = { message_id, from_worker: fromWorker, to_worker: worker, body, created_at };
    writeJson(file, { ...stored, worker, messages: [...(stored?.messages ?? []), message] });
    const event = { event_id: randomUUID(), team, created_at, type: "message_received", worker, message_id };
    return `Sent ${message_id} to ${worker} in ${file}.${kept}${logEvent(events, event)}`;
  });
}

/** Logs the event. The message is delivered by now, so a failure only adds a line to the result. */
function logEvent(file: string, event: JsonObject): string {
  try {
    mkdirSync(dirname(file), { recursive: true });
    appendFileSync(file, `${JSON.stringify(event)}\n`);
    return "";
  } catch (error) {
    return `\nIt is missing from the event log: ${messageOf(error)}`;
  }
}

function readMailbox(file: string, worker: string): Mailbox {
  const mailbox = readRecord(file, z.looseObject({ worker: z.string(), messages: z.array(z.unknown()) }));
  // Where file names ignore case, this can be another worker's mailbox, and not a damaged one.
  if (mailbox && mailbox.worker !== worker)
    throw new Error(`${file} belongs to ${mailbox.worker}, and was left as it is.`);
  return mailbox ?? { worker, messages: [] };
}

function mailboxFile(project: Project, team: string, worker: string): string {
  if (!NAME.test(worker)) throw new Error(`${NAME_RULE}.`);
  return teamPath(project, team, "mailbox", `${worker}.json`);
}
