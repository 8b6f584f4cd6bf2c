import type { ToolOutput } from "../../tools/tool.ts";
import { type JsonObject, jsonText } from "./json.ts";

/** A result that is JSON and nothing else. A number that a double would change is exact only in text, so that goes alone. */
export function dataOutput(data: JsonObject): ToolOutput {
  const text = jsonText(data);
  return text === JSON.stringify(data) ? { content: [{ type: "text", text }], structuredContent: data } : text;
}

/** Stored keys stay at the top, where `select` expects them, and what we say of them goes under `_source`. */
export function storedOutput(stored: JsonObject, file: string, note: string, more: JsonObject = {}): ToolOutput {
  return dataOutput({ ...stored, _source: { file, note: note.trim() || undefined, ...more } });
}

/** What was read may be written back, but `_source` is no part of it. */
export function withoutSource(given: JsonObject): JsonObject {
  const { _source, ...stored } = given;
  return typeof (_source as JsonObject | undefined)?.file === "string" ? stored : given;
}
