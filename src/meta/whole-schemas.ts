import type { Gateway } from "../gateway/gateway.ts";
import { repaired } from "../schema/repair.ts";
import type { ToolDefinition } from "../wire/protocol.ts";

/** Hosts that hand a schema on to a model's API, which refuses a root `allOf`, `anyOf` or `oneOf`. */
const NEEDS_PLAIN_ROOT = /claude|anthropic|codex|openai|chatgpt|gemini|copilot|visual studio|vscode|cursor|opencode/i;

/**
 * Revision 2026-07-28 has a client take any JSON Schema as a tool's input. So with `compress: false`, each sound one
 * is listed as its server wrote it.
 */
export function withWholeSchemas(gateway: Gateway, listing: ToolDefinition[], hostName: string): ToolDefinition[] {
  if (NEEDS_PLAIN_ROOT.test(hostName)) return listing;
  const tools = gateway.upstreams.flatMap((server) => (server.config.compress ? [] : (server.tools?.used ?? [])));
  const written = new Map(tools.map(({ listedName, item }) => [listedName, item.inputSchema]));
  return listing.map((tool) => {
    const inputSchema = written.get(tool.name);
    return inputSchema?.type === "object" && repaired(inputSchema).faithful ? { ...tool, inputSchema } : tool;
  });
}
