import { AS_JSON, type Derivation, derive } from "../gateway/derive.ts";
import type { Gateway } from "../gateway/gateway.ts";
import type { LeftOut } from "../gateway/gather.ts";
import { listsOutputSchemas } from "../gateway/policy.ts";
import type { Server } from "../gateway/server.ts";
import type { Toolset } from "../gateway/toolset.ts";
import { EXTENSIONS, type ToolDefinition } from "../wire/protocol.ts";
import { listedTool } from "./compress.ts"; // deferred
import { metaTools } from "./definitions.ts";

/** One server's part of `tools/list`. */
const LISTING: Derivation<ToolDefinition[]> = {
  kind: "listing",
  make: usedTools,
  ...AS_JSON,
};

/** Fetches the catalogs that `tools/list` needs and lacks. */
export function gatherListed(gateway: Gateway, waitMs: number): Promise<LeftOut[]> {
  return gateway.gatherer.gather(listingServers(gateway), "tools", waitMs, (server) =>
    derive(gateway, server, LISTING),
  );
}

/** The `used` tools of the known catalogs, then the meta-tools. Starts nothing. */
export function toolListing(gateway: Gateway): ToolDefinition[] {
  return [
    ...listingServers(gateway).flatMap((server) => derive(gateway, server, LISTING) ?? []),
    ...metaTools(gateway),
  ];
}

export function usedTools(server: Server, tools: Toolset): ToolDefinition[] {
  return tools.used.map(({ item, listedName }) => asListed(server, item, listedName));
}

export function asListed({ config, catalog }: Server, tool: ToolDefinition, name: string): ToolDefinition {
  const options = { compress: config.compress, outputSchema: listsOutputSchemas(config) };
  // A modern server marks no tools, and a legacy host asks for a task only where it sees the mark.
  const mark = catalog?.capabilities.extensions?.[EXTENSIONS.tasks] && { execution: { taskSupport: "optional" } };
  return listedTool({ ...tool, ...mark }, { name, ...options });
}

function listingServers(gateway: Gateway): Server[] {
  return gateway.servers.filter((server) => server.config.used.length > 0);
}
