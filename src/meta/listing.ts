import { listsOutputSchemas } from "../gateway/call.ts";
import type { Gateway } from "../gateway/gateway.ts";
import type { Server } from "../gateway/server.ts";
import type { Toolset } from "../gateway/toolset.ts";
import type { ToolDefinition } from "../wire/protocol.ts";
import { listedTool } from "./compress.ts";
import { metaTools } from "./definitions.ts";

const listings = new WeakMap<Toolset, ToolDefinition[]>();

/** The servers whose catalogs `tools/list` needs. */
export function listingServers(gateway: Gateway): Server[] {
  return gateway.servers.filter((server) => server.config.used.length > 0);
}

/** The `used` tools of the catalogs at hand, then the meta-tools. Starts nothing. */
export function toolListing(gateway: Gateway): ToolDefinition[] {
  return [...listingServers(gateway).flatMap(usedTools), ...metaTools(gateway)];
}

function usedTools({ tools, config }: Server): ToolDefinition[] {
  if (!tools) return [];
  const options = { compress: config.compress, outputSchema: listsOutputSchemas(config) };
  const listing =
    listings.get(tools) ?? tools.used.map((tool) => listedTool(tool.item, { name: tool.listedName, ...options }));
  listings.set(tools, listing);
  return listing;
}
