import { isRecord } from "../../text/record.ts";
import type { JsonObject } from "../omc/json.ts";
import type { Source } from "./sources.ts";

/** One line of a transcript or trace, or a session's summary. */
export interface Entry {
  sessionId: string;
  timestamp: string | undefined;
  projectPath: string | undefined;
  role: string | undefined;
  entryType: string | undefined;
  text: string;
}

/** In a message's blocks, these hold ids, signatures and the like, and nothing that anyone said. */
const METADATA_KEYS = new Set(["type", "id", "tool_use_id", "signature"]);
const ENCODED: readonly unknown[] = ["base64", "redacted_thinking"];

export function entryOf(object: JsonObject, source: Source): Entry {
  const message = isRecord(object.message) ? object.message : {};
  const isTranscript = source.type.endsWith("transcript");
  const said = [message.content, object.content, object.summary, object.tool_input, object.tool_output];
  return {
    sessionId: firstText(object.sessionId, object.session_id, message.sessionId) ?? source.session,
    timestamp: firstText(object.ended_at, object.started_at, object.timestamp),
    projectPath: firstText(object.cwd),
    role: firstText(message.role),
    entryType: isTranscript ? firstText(object.type) : source.type.replace("omc-", ""),
    text: stringsIn(isTranscript ? said : object).join("\n"),
  };
}

/** In order, and without recursion, since a tool's input can be nested to any depth. */
function stringsIn(root: unknown): string[] {
  const strings: string[] = [];
  const stack = [root];
  while (stack.length > 0) {
    const value = stack.pop();
    if (typeof value === "string") strings.push(value);
    else if (Array.isArray(value)) for (const item of value) stack.push(item);
    else if (isRecord(value) && !ENCODED.includes(value.type)) {
      for (const key in value) if (!("type" in value && METADATA_KEYS.has(key))) stack.push(value[key]);
    }
  }
  return strings.reverse();
}

function firstText(...values: unknown[]): string | undefined {
  return values.find((value) => typeof value === "string");
}
