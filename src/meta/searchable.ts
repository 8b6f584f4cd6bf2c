import { isRecent } from "../cache/catalog.ts";
import { readDerived, writeDerived } from "../cache/derived.ts";
import type { Gateway } from "../gateway/gateway.ts";
import type { Server } from "../gateway/server.ts";
import type { Tool, Toolset } from "../gateway/toolset.ts";
import { buildIndex, type PackedIndex, pack, type ToolIndex, unpack } from "../search/tool-index.ts";
import { derivedFile, derivedFrom } from "./derived.ts";
import { READ_TOOL } from "./facade/definitions.ts";
import { hitLine } from "./hit-line.ts";

/** All that `discover` needs of a server's permitted tools. It is stored, so that a start needn't read the catalog. */
export interface Digest {
  server: Server;
  index: ToolIndex;
  hasInstructions: boolean;
  line(position: number): string;
}

interface Stored {
  fetchedAt: number;
  mistakes: string[];
  hasInstructions: boolean;
  index: PackedIndex;
  lines: string[];
}

/** A digest in memory, and what it stays right for. */
interface Held {
  digest: Digest;
  /** A server's config is replaced whenever that or its naming changes. */
  config: Server["config"];
  marksReads: boolean;
  fetchedAt: number;
  /** What it was made from, unless it was read from its file. */
  tools?: Toolset;
  /** Of the catalog file that it has been stored for. */
  stamp?: string;
}

const held = new WeakMap<Server, Held>();

/** Whether the catalog must be checked, and perhaps fetched, before this server is searched. */
export function needsCatalog(gateway: Gateway, server: Server): boolean {
  if (server.catalog.isInMemory) return true;
  return !isRecent(atHand(server, marksReadsIn(gateway))?.fetchedAt ?? 0);
}

/** Of those servers whose tools are known. Starts nothing. */
export function digestsOf(gateway: Gateway, servers: readonly Server[]): Digest[] {
  const marksReads = marksReadsIn(gateway);
  const all = servers.flatMap((server) => atHand(server, marksReads) ?? made(server, marksReads) ?? []);
  // Once the answer is on its way.
  if (all.some(isUnstored)) setImmediate(storeDigests, gateway);
  return all.map(({ digest }) => digest);
}

/** Brings the stored digests of the servers that have been searched up to date with their catalogs. */
export async function storeDigests(gateway: Gateway): Promise<void> {
  for (const server of gateway.upstreams) {
    if (!held.has(server) || !server.catalog.isInMemory) continue;
    const marksReads = marksReadsIn(gateway);
    const entry = atHand(server, marksReads) ?? made(server, marksReads);
    const catalog = server.catalog.known;
    if (!entry || !catalog || !isUnstored(entry)) continue;
    entry.stamp = server.catalog.stamp;
    const { index, line } = entry.digest;
    const stored: Stored = {
      fetchedAt: catalog.fetchedAt,
      mistakes: server.mistakes(),
      hasInstructions: Boolean(catalog.instructions),
      index: pack(index),
      lines: index.names.map((_, position) => line(position)),
    };
    await writeDerived(derivedFile(server, "digest"), derivedFrom(server, entry.stamp, marksReads), stored);
    // Requests don't wait for all the servers.
    await new Promise(setImmediate);
  }
}

/** The digest in memory if it is still right, else the one on disk. */
function atHand(server: Server, marksReads: boolean): Held | undefined {
  const entry = held.get(server);
  const { catalog, config } = server;
  if (entry?.config !== config || entry.marksReads !== marksReads) return read(server, marksReads);
  const isCurrent = entry.tools ? entry.tools === server.tools : !catalog.isInMemory || entry.stamp === catalog.stamp;
  return isCurrent ? entry : read(server, marksReads);
}

function read(server: Server, marksReads: boolean): Held | undefined {
  const { stamp } = server.catalog;
  const stored = stamp && readDerived<Stored>(derivedFile(server, "digest"), derivedFrom(server, stamp, marksReads));
  if (!stored) return undefined;
  const { fetchedAt, mistakes, hasInstructions, index, lines } = stored;
  for (const mistake of mistakes) server.report(mistake);
  const digest: Digest = {
    server,
    hasInstructions,
    index: unpack(index),
    line: (position) => lines[position] as string,
  };
  return hold({ digest, config: server.config, marksReads, fetchedAt, stamp });
}

function made(server: Server, marksReads: boolean): Held | undefined {
  const { tools, catalog, config } = server;
  if (!tools) return undefined;
  const digest: Digest = {
    server,
    index: buildIndex(tools.permittedDefinitions),
    // They can change while the tools stay the same, and the catalog is in memory anyway.
    hasInstructions: true,
    line(position) {
      const tool = tools.permitted[position] as Tool;
      return hitLine(tool.name, tool.item, marksReads && tools.policy.isReadOnly(tool) ? ["read"] : []);
    },
  };
  return hold({ digest, config, marksReads, fetchedAt: catalog.known?.fetchedAt ?? 0, tools });
}

function hold(entry: Held): Held {
  held.set(entry.digest.server, entry);
  return entry;
}

function isUnstored({ digest, tools, stamp }: Held): boolean {
  const current = tools && digest.server.catalog.stamp;
  return current !== undefined && current !== stamp;
}

/** Read-only tools are marked where the model has the tool that calls only those. */
function marksReadsIn({ single, builtIn }: Gateway): boolean {
  return (
    !single && builtIn.config.used.length > 0 && Boolean(builtIn.tools?.used.some(({ name }) => name === READ_TOOL))
  );
}
