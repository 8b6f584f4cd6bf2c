import { isRecent } from "../cache/catalog.ts";
import { readDerived, writeDerived } from "../cache/derived.ts";
import { listsOutputSchemas } from "../gateway/call.ts";
import type { Gateway } from "../gateway/gateway.ts";
import type { Server } from "../gateway/server.ts";
import type { Toolset } from "../gateway/toolset.ts";
import type { ToolDefinition } from "../wire/protocol.ts";
import { listedTool } from "./compress.ts";
import { metaTools } from "./definitions.ts";
import { derivedFile, derivedFrom } from "./derived.ts";

/** One server's part of `tools/list`. It is stored, so that a start needn't read a whole catalog for a few tools. */
interface Listing {
  fetchedAt: number;
  tools: ToolDefinition[];
  mistakes: string[];
}

const compressed = new WeakMap<Toolset, ToolDefinition[]>();
/** What is known to be on disk for each server, and what that was made from. */
const onDisk = new WeakMap<Server, { sources: string; listing: Listing | undefined }>();

/** The servers whose catalogs `tools/list` needs. */
export function catalogsToList(gateway: Gateway): Server[] {
  return listingServers(gateway).filter((server) => !storedTools(server));
}

/** The `used` tools of the catalogs at hand, then the meta-tools. Starts nothing. */
export function toolListing(gateway: Gateway): ToolDefinition[] {
  return [
    ...listingServers(gateway).flatMap((server) => storedTools(server) ?? usedTools(server)),
    ...metaTools(gateway),
  ];
}

/** Brings the stored listings up to date with the catalogs that have been read. */
export async function storeListings(gateway: Gateway): Promise<void> {
  for (const server of listingServers(gateway)) {
    const catalog = server.catalog.isInMemory ? server.catalog.known : undefined;
    const sources = catalog && sourcesOf(server);
    if (!catalog || !sources || storedListing(server, sources)) continue;
    const listing = {
      fetchedAt: catalog.fetchedAt,
      tools: usedTools(server),
      mistakes: server.mistakes(),
    };
    onDisk.set(server, { sources, listing });
    await writeDerived(derivedFile(server, "listing"), sources, listing);
  }
}

function listingServers(gateway: Gateway): Server[] {
  return gateway.servers.filter((server) => server.config.used.length > 0);
}

export function usedTools({ tools, config }: Server): ToolDefinition[] {
  if (!tools) return [];
  const options = { compress: config.compress, outputSchema: listsOutputSchemas(config) };
  const listed =
    compressed.get(tools) ?? tools.used.map((tool) => listedTool(tool.item, { name: tool.listedName, ...options }));
  compressed.set(tools, listed);
  return listed;
}

function storedTools(server: Server): ToolDefinition[] | undefined {
  const sources = server.catalog.isInMemory ? undefined : sourcesOf(server);
  const listing = sources && storedListing(server, sources);
  if (!listing || !isRecent(listing.fetchedAt)) return undefined;
  for (const mistake of listing.mistakes) server.report(mistake);
  return listing.tools;
}

function storedListing(server: Server, sources: string): Listing | undefined {
  if (onDisk.get(server)?.sources !== sources) {
    onDisk.set(server, { sources, listing: readDerived(derivedFile(server, "listing"), sources) });
  }
  return onDisk.get(server)?.listing;
}

function sourcesOf(server: Server): string | undefined {
  const { stamp } = server.catalog;
  return stamp && derivedFrom(server, stamp);
}
