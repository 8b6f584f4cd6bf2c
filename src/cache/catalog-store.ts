import { readFileSync } from "node:fs";
import { LRUCache } from "lru-cache";
import { messageOf } from "../wire/errors.ts";
import { warn } from "../wire/log.ts";
import { type Catalog, parseCatalog } from "./catalog.ts";
import { serverFile, writePrivate } from "./files.ts";

/** Of catalog text. The largest real catalog is 1 MB. */
const MEMORY_CHARS = 256 * 1024 * 1024;

/** Catalogs on disk, shared by every gateway of the user, with the parsed ones in memory in front. */
export class CatalogStore {
  private readonly memory = new LRUCache<string, Catalog>({ maxSize: MEMORY_CHARS });
  private warned = false;

  /** The server's catalog however old, provided that it was fetched with the config that `key` stands for. */
  read(server: string, key: string): Catalog | undefined {
    const held = this.memory.get(server);
    if (held?.key === key) return held;
    const text = readOrMiss(serverFile("catalogs", server, "json"));
    const catalog = text === undefined ? undefined : parseCatalog(text);
    if (!text || catalog?.key !== key) return undefined;
    this.memory.set(server, catalog, { size: text.length });
    return catalog;
  }

  /** `catalog` serves at once. `stored` is the version of it that may go to disk. */
  async write(server: string, catalog: Catalog, stored: Catalog): Promise<void> {
    const text = JSON.stringify(stored);
    this.memory.set(server, catalog, { size: text.length });
    try {
      await writePrivate(serverFile("catalogs", server, "json"), text);
    } catch (error) {
      if (!this.warned) warn(`catalogs cannot be saved, and will be fetched again next time: ${messageOf(error)}`);
      this.warned = true;
    }
  }
}

function readOrMiss(file: string): string | undefined {
  try {
    return readFileSync(file, "utf8");
  } catch {
    // Whatever keeps it from being read, fetching is the remedy, and saving that will report a lasting cause.
    return undefined;
  }
}
