import { eachSchema } from "../../schema/walk.ts";
import { isRecord } from "../../text/record.ts";
import type { Json } from "../../wire/json.ts";
import { META, type ToolDefinition } from "../../wire/protocol.ts";

const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/;
const HEADER_TYPES: readonly unknown[] = ["string", "integer", "boolean"];
const PLAIN_VALUE = /^[\x21-\x7e]([\x20-\x7e]*[\x21-\x7e])?$/;

/** The headers that repeat parts of a modern request's body, so that proxies can route it unread. */
export function mirroredHeaders(message: Json, tool: ToolDefinition | undefined): Record<string, string> {
  const params = message.get("params");
  const version = params?.get("_meta")?.get(META.version)?.string;
  const method = message.get("method")?.string;
  if (!params || !version || !method) return {};
  const headers: Record<string, string> = { "mcp-protocol-version": version, "mcp-method": method };
  const name = params.get(
    method === "resources/read" ? "uri" : method.startsWith("tasks/") ? "taskId" : "name",
  )?.string;
  if (name !== undefined) headers["mcp-name"] = encode(name);
  mirrorArguments(tool?.inputSchema, params.get("arguments"), headers);
  return headers;
}

/** Why a tool's `x-mcp-header` marks are invalid, if they are. The protocol forbids calling such a tool. */
export function headerProblem({ inputSchema }: ToolDefinition): string | undefined {
  const names = new Set<string>();
  let problem: string | undefined;
  eachSchema(inputSchema, ({ "x-mcp-header": name, type }, path) => {
    if (name === undefined) return;
    const mark = `its x-mcp-header ${JSON.stringify(name)}`;
    const isProperty = path.length > 0 && path.every((step, at) => at % 2 === 1 || step === "properties");
    if (typeof name !== "string" || !HEADER_NAME.test(name)) problem ??= `${mark} is no header name`;
    else if (!isProperty) problem ??= `${mark} is not on a plain property`;
    else if (!HEADER_TYPES.includes(type)) problem ??= `${mark} is not on a string, integer or boolean`;
    else if (names.has(name.toLowerCase())) problem ??= `${mark} is used twice`;
    else names.add(name.toLowerCase());
  });
  return problem;
}

function mirrorArguments(schema: unknown, value: Json | undefined, headers: Record<string, string>): void {
  if (!value || !isRecord(schema)) return;
  const name = schema["x-mcp-header"];
  if (typeof name === "string" && HEADER_NAME.test(name) && ["string", "number", "boolean"].includes(value.kind)) {
    headers[`mcp-param-${name.toLowerCase()}`] = encode(value.string ?? value.text);
  }
  if (!isRecord(schema.properties)) return;
  for (const [key, property] of Object.entries(schema.properties)) mirrorArguments(property, value.get(key), headers);
}

function encode(value: string): string {
  const looksEncoded = value.startsWith("=?base64?") && value.endsWith("?=");
  return PLAIN_VALUE.test(value) && !looksEncoded ? value : `=?base64?${Buffer.from(value).toString("base64")}?=`;
}
