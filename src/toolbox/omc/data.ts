import type { ToolOutput } from "../../tools/tool.ts";
import { type JsonObject, jsonText } from "./json.ts";

/**
 * A result that is only JSON. If it has a number that a double would change, there is no structured content, since only
 * the text can hold that number.
 */
export function dataOutput(data: JsonObject): ToolOutput {
  const text = jsonText(data);
  return text === JSON.stringify(data) ? { content: [{ type: "text", text }], structuredContent: data } : text;
}

/** Stored keys stay at the top, where `select` expects them, and what we say of them goes under `_source`. */
export function storedOutput(stored: JsonObject, file: string, note: string, more: JsonObject = {}): ToolOutput {
  return dataOutput({ ...stored, _source: { file, note: note.trim() || undefined, ...more } });
}

/** Drops the `_source` that a read added, since a caller may write back what it has read. */
export function withoutSource(given: JsonObject): JsonObject {
  const { _source, ...stored } = given;
  return typeof (_source as JsonObject | undefined)?.file === "string" ? stored : given;
}
