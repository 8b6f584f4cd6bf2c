import { LRUCache } from "lru-cache";

/** For the URIs that results have linked to. Few sessions need one, and the library would slow every start. */
export function linkTable<Owner extends object>(): LRUCache<string, Owner> {
  return new LRUCache({ max: 10_000 });
}
