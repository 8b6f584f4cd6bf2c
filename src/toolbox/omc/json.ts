import { messageOf } from "../../text/message.ts";
import { isRecord } from "../../text/record.ts";
import { mayBeInexact, parseMarked, unmarked } from "../../tools/numbers.ts";
import { DamagedFile, readText, writeText } from "./files.ts";

export type JsonObject = Record<string, unknown>;

/** A file's object, or why it has none. Neither, if it is missing or empty. */
export interface Inspected<Value = JsonObject> {
  value?: Value;
  damage?: DamagedFile;
}

/** The object in a file, or nothing if it is missing or empty. Throws `DamagedFile` for anything else. */
export function readJson(file: string): JsonObject | undefined {
  const text = readText(file);
  if (!text?.trim()) return undefined;
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    throw new DamagedFile(file, messageOf(error));
  }
  if (!isRecord(value)) throw new DamagedFile(file, "it must hold a JSON object");
  return mayBeInexact(text) ? (parseMarked(text) as JsonObject) : value;
}

/** Like `readJson`, but returns the damage in place of throwing it. */
export function inspectJson(file: string): Inspected {
  return inspect(() => readJson(file));
}

export function inspect<Value>(read: () => Value | undefined): Inspected<Value> {
  try {
    return { value: read() };
  } catch (error) {
    if (error instanceof DamagedFile) return { damage: error };
    throw error;
  }
}

export function writeJson(file: string, value: unknown, isWanted?: () => boolean): boolean {
  return writeText(file, jsonText(value, 2), isWanted);
}

/** Use it in place of `JSON.stringify` for whatever `readJson` or a caller gave. */
export function jsonText(value: unknown, indent = 0): string {
  return unmarked(JSON.stringify(value, null, indent) ?? "null");
}

/** A line for a result that names what a replacement left out. Empty if it left out nothing. */
export function droppedNote(before: JsonObject | undefined, after: JsonObject): string {
  const dropped = Object.keys(before ?? {}).filter((key) => !Object.hasOwn(after, key));
  return dropped.length > 0
    ? `\nThe replacement dropped: ${dropped.join(", ")}. Use merge: true to keep other keys.`
    : "";
}
