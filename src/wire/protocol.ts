import type { ClientCapabilities, ServerCapabilities } from "@modelcontextprotocol/sdk/types.js";
import manifest from "../../package.json" with { type: "json" };
import { Json } from "./json.ts";

export type { ClientCapabilities, ServerCapabilities };

/** `legacy` opens with `initialize` and lets servers send requests; `modern` (2026-07-28) does neither. */
export type Era = "legacy" | "modern";

export const MODERN_VERSION = "2026-07-28";
export const LEGACY_VERSION = "2025-11-25";
export const LEGACY_VERSIONS: readonly string[] = [LEGACY_VERSION, "2025-06-18", "2025-03-26", "2024-11-05"];

export const IDENTITY: { name: string; version: string } = { name: "mcp-facade", version: manifest.version };

/** The `_meta` keys that stand in for the handshake in the modern era. */
export const META = {
  version: "io.modelcontextprotocol/protocolVersion",
  capabilities: "io.modelcontextprotocol/clientCapabilities",
  clientInfo: "io.modelcontextprotocol/clientInfo",
  serverInfo: "io.modelcontextprotocol/serverInfo",
  logLevel: "io.modelcontextprotocol/logLevel",
  subscriptionId: "io.modelcontextprotocol/subscriptionId",
} as const;

/** The `_meta` key by which the gateway tells its built-in tools that the user was not asked about a call. */
export const UNASKED = "mcp-facade/unasked";

export const EXTENSIONS = {
  tasks: "io.modelcontextprotocol/tasks",
  apps: "io.modelcontextprotocol/ui",
  skills: "io.modelcontextprotocol/skills",
} as const;

/** Marks a progress report that says how a server's task stands. As progress, it finds its call through the broker. */
export const TASK_NEWS = "mcp-facade/task";
/** The `_meta` key by which a legacy message says which task it belongs to. */
export const RELATED_TASK = "io.modelcontextprotocol/related-task";

/** The params or result, as belonging to that task or to none. */
export function withRelatedTask(message: Json, taskId: string | undefined): Json {
  const meta = (message.get("_meta") ?? Json.EMPTY).with({ [RELATED_TASK]: taskId && { taskId } });
  return message.with({ _meta: meta.members().size > 0 ? meta : undefined });
}

/** Whether a modern request may be answered with a task. */
export function declaresTasks(params: Json): boolean {
  return params.get("_meta")?.get(META.capabilities)?.get("extensions")?.get(EXTENSIONS.tasks)?.kind === "object";
}

/**
 * The host's extensions that a server may be offered. With any other it would wait for what cannot come.
 * Tasks are offered call by call, and skills need no offer.
 */
export const RELAYED_EXTENSIONS: readonly string[] = [EXTENSIONS.apps];

/** Marks a call to a modern server whose result no host will show a view for. */
export const NO_VIEW = "mcp-facade/noView";

export function showsViews(capabilities: ClientCapabilities): boolean {
  return capabilities.extensions?.[EXTENSIONS.apps] !== undefined;
}

export function withoutViews(capabilities: ClientCapabilities): ClientCapabilities {
  if (!showsViews(capabilities)) return capabilities;
  const { extensions: { [EXTENSIONS.apps]: _, ...extensions } = {}, ...rest } = capabilities;
  return Object.keys(extensions).length > 0 ? { ...rest, extensions } : rest;
}

export const LOG_LEVELS: readonly string[] = "debug info notice warning error critical alert emergency".split(" ");

/** What a server may ask of a host, and the capability that each question needs. */
export const QUESTIONS: ReadonlyMap<string, "roots" | "sampling" | "elicitation"> = new Map([
  ["roots/list", "roots"],
  ["sampling/createMessage", "sampling"],
  ["elicitation/create", "elicitation"],
]);

/** The lists whose changes a server announces. */
export const LIST_KINDS = ["tools", "prompts", "resources"] as const;
export type ListKind = (typeof LIST_KINDS)[number];

/** A tool as its server sent it. Looser than the SDK's type, because real servers are. */
export interface ToolDefinition {
  name: string;
  title?: string;
  description?: string;
  inputSchema: Record<string, unknown>;
  outputSchema?: unknown;
  annotations?: Record<string, unknown>;
  [key: string]: unknown;
}
