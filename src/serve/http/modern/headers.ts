import type { Gateway } from "../../../gateway/gateway.ts";
import { toolListing } from "../../../meta/listing.ts";
import { mirroredArguments } from "../../../upstreams/http/mirror.ts";
import { HEADER_MISMATCH, INVALID_PARAMS, METHOD_NOT_FOUND } from "../../../wire/errors.ts";
import { Json } from "../../../wire/json.ts";
import { type IncomingRequest, isId } from "../../../wire/peer.ts";
import { LEGACY_VERSIONS, META, type ToolDefinition } from "../../../wire/protocol.ts";
import type { Exchange } from "../exchange.ts";
import { Refusal } from "../refusal.ts";

export type ModernRequest = Omit<IncomingRequest, "cancellation">;

const NAMED_BY: ReadonlyMap<string, string> = new Map([
  ["tools/call", "name"],
  ["prompts/get", "name"],
  ["resources/read", "uri"],
  ["tasks/get", "taskId"],
  ["tasks/update", "taskId"],
  ["tasks/cancel", "taskId"],
]);
const LEGACY_ONLY = ["initialize", "ping", "logging/setLevel", "resources/subscribe", "resources/unsubscribe"];
const ENCODED = /^=\?base64\?(.*)\?=$/;
const marked = new WeakMap<ToolDefinition[], boolean>();

/** Whether the body or the headers say that a POST is of the modern era. */
export function isModern(exchange: Exchange, message: Json): boolean {
  if (message.get("params")?.get("_meta")?.get(META.version)) return true;
  const version = exchange.header("mcp-protocol-version");
  return version !== undefined && !LEGACY_VERSIONS.includes(version) && !exchange.header("mcp-session-id");
}

/** Checks that the headers say what the body says, since a proxy may have judged the request by them. */
export function modernRequest(exchange: Exchange, message: Json): ModernRequest {
  const id = message.get("id");
  const method = message.get("method")?.string;
  if (message.get("jsonrpc")?.string !== "2.0" || method === undefined || !id || !isId(id))
    throw new Refusal(400, 'The body must be one request, with "jsonrpc": "2.0", an "id" and a "method".');
  const params = message.get("params") ?? Json.EMPTY;
  const meta = params.get("_meta");
  const version = meta?.get(META.version)?.string;
  if (version === undefined || meta?.get(META.capabilities)?.kind !== "object") {
    const cause = `The request's "_meta" needs "${META.version}" and "${META.capabilities}".`;
    throw new Refusal(400, cause, {}, INVALID_PARAMS);
  }
  requireHeader(exchange, "mcp-protocol-version", version);
  requireHeader(exchange, "mcp-method", method);
  const name = params.get(NAMED_BY.get(method) ?? "")?.string;
  if (NAMED_BY.has(method) && name !== undefined) requireHeader(exchange, "mcp-name", name);
  if (LEGACY_ONLY.includes(method)) throw new Refusal(404, `Method not found: ${method}`, {}, METHOD_NOT_FOUND);
  return { id, method, params };
}

/** The same for the arguments that a listed tool marks with `x-mcp-header`. */
export function checkArgumentHeaders(exchange: Exchange, params: Json, gateway: Gateway): void {
  const name = params.get("name")?.string ?? "";
  const mayBeMarked = gateway
    .serversFor(name)
    .some(({ config, tools }) => config.used[0] && hasMarks(tools?.definitions));
  const tool = mayBeMarked ? toolListing(gateway).find((each) => each.name === name) : undefined;
  if (!tool) return;
  for (const [header, value] of mirroredArguments(tool.inputSchema, params.get("arguments"))) {
    const given = exchange.header(header);
    if (value?.kind === "number" && given && Number(given) === value.value) continue;
    requireHeader(exchange, header, value && (value.string ?? value.text));
  }
}

function hasMarks(tools: ToolDefinition[] | undefined): boolean {
  if (tools && !marked.has(tools)) marked.set(tools, JSON.stringify(tools).includes('"x-mcp-header"'));
  return tools !== undefined && marked.get(tools) === true;
}

function requireHeader(exchange: Exchange, name: string, expected: string | undefined): void {
  const given = exchange.header(name);
  const encoded = given === undefined ? undefined : ENCODED.exec(given)?.[1];
  if (encoded === undefined ? given === expected : expected !== undefined && encoded === base64Of(expected)) return;
  const cause = given === undefined ? "is missing" : "does not match the body";
  throw new Refusal(400, `The ${name} header ${cause}.`, {}, HEADER_MISMATCH);
}

function base64Of(text: string): string {
  return Buffer.from(text).toString("base64");
}
