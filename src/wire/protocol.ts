import type { ClientCapabilities, ServerCapabilities } from "@modelcontextprotocol/sdk/types.js";
import manifest from "../../package.json" with { type: "json" };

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

/** The extensions that the gateway relays. A server that is offered any other would wait for what cannot come. */
export const RELAYED_EXTENSIONS: readonly string[] = [];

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
