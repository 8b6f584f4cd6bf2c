import { readEntry } from "../../config/entry.ts";
import { isUnwrapped, readHostEntry } from "../../config/host-entry.ts";
import { type JsonNode, member } from "../../config/jsonc.ts";
import { serverOf } from "../../config/load.ts";
import type { HttpConfig, ServerConfig } from "../../config/types.ts";

/** An entry's server if it has a URL, and so may have a login. The entry may be disabled. */
export function remoteServerIn(node: JsonNode): (ServerConfig & { upstream: HttpConfig }) | undefined {
  if (!member(node, "upstream") && !isUnwrapped(node)) return undefined;
  const { upstream } = isUnwrapped(node) ? readHostEntry(node, true) : readEntry(node);
  return "url" in upstream ? { ...serverOf(node.key, { upstream }, {}, node.file), upstream } : undefined;
}
