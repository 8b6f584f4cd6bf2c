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
  for (const [header, value] of mirroredArguments(tool?.inputSchema, params.get("arguments")))
    if (value) headers[header] = encode(value.string ?? value.text);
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

/** Each header that a schema asks for, with the argument that it repeats, if that is given and has a plain value. */
export function* mirroredArguments(schema: unknown, value: Json | undefined): Generator<[string, Json | undefined]> {
  if (!isRecord(schema)) return;
  const name = schema["x-mcp-header"];
  const isPlain = value && ["string", "number", "boolean"].includes(value.kind);
  if (typeof name === "string" && HEADER_NAME.test(name))
    yield [`mcp-param-${name.toLowerCase()}`, isPlain ? value : undefined];
  if (!isRecord(schema.properties)) return;
  for (const [key, property] of Object.entries(schema.properties)) yield* mirroredArguments(property, value?.get(key));
}

function encode(value: string): string {
  const looksEncoded = value.startsWith("=?base64?") && value.endsWith("?=");
  return PLAIN_VALUE.test(value) && !looksEncoded ? value : `=?base64?${Buffer.from(value).toString("base64")}?=`;
}
