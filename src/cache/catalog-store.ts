import { readFileSync, statSync } from "node:fs";
import { LRUCache } from "lru-cache";
import { stampOf } from "../disk/stamp.ts";
import { serverFile, writePrivate } from "../home/files.ts";
import { messageOf } from "../text/message.ts";
import { warn } from "../text/terminal.ts";
import { type Catalog, parseCatalog } from "./catalog.ts";

interface Held {
  catalog: Catalog;
  /** Of the file that has this catalog, if one does. */
  stamp: string | undefined;
}

/** Of catalog text. The largest real catalog is 1 MB. */
const MEMORY_CHARS = 256 * 1024 * 1024;

/** Catalogs on disk, shared by every gateway of the user, with the parsed ones in memory in front. */
export class CatalogStore {
  private readonly memory = new LRUCache<string, Held>({ maxSize: MEMORY_CHARS });
  private warned = false;

  /** The server's catalog however old, provided that it was fetched with the config that `key` stands for. */
  read(server: string, key: string): Catalog | undefined {
    const held = this.memory.get(server);
    if (held?.catalog.key === key) return held.catalog;
    const file = fileOf(server);
    const stamp = stampIfThere(file);
    const text = stamp && orMiss(() => readFileSync(file, "utf8"));
    const catalog = text ? parseCatalog(text) : undefined;
    if (!text || catalog?.key !== key) return undefined;
    this.memory.set(server, { catalog, stamp }, { size: text.length });
    return catalog;
  }

  /** `catalog` serves at once. `stored` is the version of it that may go to disk. */
  async write(server: string, catalog: Catalog, stored: Catalog): Promise<void> {
    const text = JSON.stringify(stored);
    const held: Held = { catalog, stamp: undefined };
    this.memory.set(server, held, { size: text.length });
    try {
      await writePrivate(fileOf(server), text);
      held.stamp = stampIfThere(fileOf(server));
    } catch (error) {
      if (!this.warned) warn(`catalogs cannot be saved, and will be fetched again next time: ${messageOf(error)}`);
      this.warned = true;
    }
  }

  isInMemory(server: string): boolean {
    return this.memory.has(server);
  }

  /** Identifies the file that `read` answers from, without reading it. */
  stamp(server: string): string | undefined {
    const held = this.memory.peek(server);
    return held ? held.stamp : stampIfThere(fileOf(server));
  }
}

function fileOf(server: string): string {
  return serverFile("catalogs", server, "json");
}

function stampIfThere(file: string): string | undefined {
  const stats = orMiss(() => statSync(file, { throwIfNoEntry: false }));
  return stats && stampOf(stats);
}

function orMiss<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch {
    // Whatever keeps it from being read, fetching is the remedy, and saving that will report a lasting cause.
    return undefined;
  }
}
