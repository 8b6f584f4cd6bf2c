import type { ListName } from "../../cache/catalog.ts";
import type { Caller, Upstream } from "../../upstreams/upstream.ts";
import { RpcError } from "../../wire/errors.ts";
import { Json } from "../../wire/json.ts";
import { EXTENSIONS, type ListKind, type ServerCapabilities } from "../../wire/protocol.ts";

export const LISTS: Record<ListName, { method: string; kind: ListKind }> = {
  tools: { method: "tools/list", kind: "tools" },
  prompts: { method: "prompts/list", kind: "prompts" },
  resources: { method: "resources/list", kind: "resources" },
  resourceTemplates: { method: "resources/templates/list", kind: "resources" },
  // Skills are made of resources, and have no notice of their own.
  skills: { method: "skills/list", kind: "resources" },
};

export function hasList(capabilities: ServerCapabilities, list: ListName): boolean {
  return Boolean(list === "skills" ? capabilities.extensions?.[EXTENSIONS.skills] : capabilities[LISTS[list].kind]);
}

/** Up to here, reading a list in one go holds up nobody. */
export const LARGE_BYTES: number = 512 * 1024;
const MAX_PAGES = 2000;
const MAX_ITEMS = 50_000;
const MAX_BYTES = 64 * 1024 * 1024;

export interface FetchedList {
  /** Not yet parsed. */
  items: Json[];
  bytes: number;
  /** How long a modern server says that they stay fresh. */
  ttlMs: number;
}

/** Every page of one list. */
export async function fetchList(upstream: Upstream, list: ListName, caller: Caller): Promise<FetchedList> {
  const { method } = LISTS[list];
  const items: Json[] = [];
  const cursors = new Set<string>();
  let ttlMs = Number.POSITIVE_INFINITY;
  let bytes = 0;
  let cursor: string | undefined;
  do {
    if (cursor !== undefined) cursors.add(cursor);
    if (cursors.size >= MAX_PAGES) throw new Error(`its ${method} has more than ${MAX_PAGES} pages`);
    const page = await upstream.request(method, Json.object({ cursor }), caller).catch((error) => {
      // An empty cursor is a cursor, but some servers mean by it that there is no more.
      if (cursor === "" && error instanceof RpcError) return undefined;
      throw error;
    });
    if (!page) break;
    bytes += page.size;
    if (bytes > MAX_BYTES) throw new Error(`its ${method} is larger than ${MAX_BYTES / 1024 / 1024} MB`);
    // This turn has already been spent on the message itself.
    if (page.size > LARGE_BYTES) await new Promise(setImmediate);
    const listed = page.get(list);
    if (listed?.kind !== "array" && listed?.kind !== "null") {
      throw new Error(`its ${method} result has no "${list}" array`);
    }
    for (const item of listed.eachItem()) {
      if (items.push(item) > MAX_ITEMS) throw new Error(`its ${method} has more than ${MAX_ITEMS} entries`);
    }
    const ttl = page.get("ttlMs")?.value;
    if (upstream.profile.era === "modern" && typeof ttl === "number") ttlMs = Math.min(ttlMs, ttl);
    cursor = page.get("nextCursor")?.string;
  } while (cursor !== undefined && !cursors.has(cursor));
  return { items, bytes, ttlMs };
}
