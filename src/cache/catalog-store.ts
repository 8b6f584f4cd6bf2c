import { readFileSync } from "node:fs";
import { removeVariants, variantsOf, writeVariant } from "../disk/variants.ts";
import {
  type CatalogHeader,
  type Contents,
  catalogText,
  isRecent,
  type ListName,
  parseContents,
  parseHeader,
} from "./catalog.ts";
import { type Asker, isOwn, validCatalog } from "./validity.ts";

/** Catalogs on disk, shared by every gateway of the user, with the parsed ones in memory in front. */
export class CatalogStore {
  /**
   * By key and digests, which say what a catalog holds wherever its file has been moved. Sessions have a
   * parsed catalog in common, and it is freed once none of them holds it.
   */
  private readonly memory = new Map<string, WeakRef<Contents>>();

  /** The catalog, perhaps an expired one, whose `list` is valid for the asker. `file` is the server's latest. */
  find(file: string, asker: Asker, list: ListName): CatalogHeader | undefined {
    const catalogs: CatalogHeader[] = [];
    for (const { header } of variantsOf(file, parseHeader)) {
      if (header.digests[list] && isRecent(header.fetchedAt) && isOwn(header, asker)) return header;
      if (header.key === asker.key) catalogs.push(header);
    }
    return validCatalog(catalogs, asker, list);
  }

  /** Every catalog of a server's name, the latest first. */
  headers(file: string): CatalogHeader[] {
    return Array.from(variantsOf(file, parseHeader), ({ header }) => header);
  }

  /** Undefined if its file is damaged, or has been replaced since the header was read. */
  read(file: string, header: CatalogHeader): Contents | undefined {
    const id = idOf(header);
    const held = this.memory.get(id)?.deref();
    if (held) return held;
    for (const variant of variantsOf(file, parseHeader)) {
      try {
        const bytes = idOf(variant.header) === id && readFileSync(variant.file);
        if (!bytes || idOf(parseHeader(bytes) as CatalogHeader) !== id) continue;
        const contents = parseContents(bytes.toString());
        for (const [other, held] of this.memory) if (!held.deref()) this.memory.delete(other);
        this.memory.set(id, new WeakRef(contents));
        return contents;
      } catch {
        // Whatever keeps it from being read, fetching is the remedy.
      }
    }
    return undefined;
  }

  write(file: string, header: CatalogHeader, contents: Contents, replaces: (old: CatalogHeader) => boolean): void {
    writeVariant(file, catalogText(header, contents), parseHeader, replaces);
  }

  remove(file: string, isUnwanted: (header: CatalogHeader) => boolean): void {
    removeVariants(file, parseHeader, isUnwanted);
  }
}

function idOf({ key, digests }: CatalogHeader): string {
  return key + JSON.stringify(digests);
}
