import type { CallToolResult } from "@modelcontextprotocol/sdk/types.js";
import type { ToolOutput } from "./tool.ts";

const BLOCK_TYPES: readonly unknown[] = ["text", "image", "audio", "resource", "resource_link"];

/** What a handler returned, as the result of a call. */
export function resultOf(output: ToolOutput): CallToolResult {
  if (isResult(output)) return output;
  const text = typeof output === "string" ? output : (JSON.stringify(output, asJson) ?? "Done.");
  return { content: [{ type: "text", text }] };
}

/** Plain data may have a `content` key too, so a result must have only MCP's block types and MCP's keys. */
function isResult(output: ToolOutput): output is CallToolResult {
  if (typeof output !== "object" || output === null) return false;
  const { content, structuredContent, isError, _meta, ...others } = output as Partial<CallToolResult>;
  return (
    Array.isArray(content) &&
    content.every((block) => BLOCK_TYPES.includes(block?.type)) &&
    Object.keys(others).length === 0
  );
}

/** `JSON.stringify` throws for a bigint, and prints a Map or a Set as `{}`. */
function asJson(_key: string, value: unknown): unknown {
  if (typeof value === "bigint") return String(value);
  if (value instanceof Map) return Object.fromEntries(value);
  return value instanceof Set ? [...value] : value;
}
