import { statSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { type CatalogHeader, type Contents, LIST_NAMES, type ListName, largeLists } from "../../cache/catalog.ts";
import type { CatalogStore } from "../../cache/catalog-store.ts";
import { type Place, placeOf } from "../../cache/place.ts";
import { type Asker, isOwn } from "../../cache/validity.ts";
import { serverFile } from "../../home/files.ts";
import type { Launch } from "../../upstreams/launch.ts";
import type { Json } from "../../wire/json.ts";

/** What a server has just listed. */
export interface Fetched {
  contents: Contents;
  digests: Partial<Record<ListName, string>>;
}

/** Files are dated by a coarser clock, and before they are moved into place. */
const FILE_CLOCK_LAG_MS = 2000;

/** The catalogs on disk, as one launch sees them. `roots` is the host's answer to `roots/list`, where that is known. */
export class StoredCatalogs {
  private readonly file: string;
  /** What was last saved, if it holds a large list. The next save would otherwise parse that again. */
  private saved: { header: CatalogHeader; contents: Contents } | undefined;

  constructor(
    private readonly store: CatalogStore,
    private readonly launch: Launch,
  ) {
    this.file = serverFile(launch.origin, "catalogs", launch.name, "json");
  }

  /** Those with the launch's key, whether they are valid here or not. */
  get all(): CatalogHeader[] {
    return this.store.headers(this.file).filter(({ key }) => key === this.launch.catalog.key);
  }

  find(list: ListName, roots: Json | undefined): CatalogHeader | undefined {
    return this.store.find(this.file, this.asker(roots), list);
  }

  isOwn(header: CatalogHeader, roots: Json | undefined): boolean {
    return isOwn(header, this.asker(roots));
  }

  placeWith(roots: Json | undefined): Place {
    const { withRoots, place } = this.asker(roots);
    return withRoots ?? place;
  }

  read(header: CatalogHeader): Contents | undefined {
    return this.store.read(this.file, header);
  }

  wasWrittenSince(time: number): boolean {
    try {
      return (statSync(this.file, { throwIfNoEntry: false })?.mtimeMs ?? 0) > time - FILE_CLOCK_LAG_MS;
    } catch {
      // What cannot be read brings nothing new.
      return false;
    }
  }

  /** Deletes all catalogs of this entry or key. */
  removeAll(): void {
    this.store.remove(this.file, ({ entry, key }) => entry === this.launch.entry || key === this.launch.catalog.key);
  }

  /** Adds to what is on disk now, which another process may have changed. `roots` is set if the server asked for them. */
  save(fetched: Fetched, roots: Json | undefined, mark?: ["hung" | "failed", ListName]): void {
    const asker = this.asker(roots);
    const place = (roots && asker.withRoots) || asker.place;
    const own = this.all.find((each) => isOwn(each, asker));
    const isOurs = own && JSON.stringify(own.digests) === JSON.stringify(this.saved?.header.digests);
    const before = isOurs ? this.saved?.contents : own && this.read(own);
    const old =
      JSON.stringify(before?.capabilities) === JSON.stringify(fetched.contents.capabilities) ? own : undefined;
    const contents: Contents = { ...(old && before), ...fetched.contents };
    const header: CatalogHeader = {
      format: 2,
      ...this.launch.catalog,
      entry: this.launch.entry,
      fetchedAt: Date.now(),
      place,
      askedForRoots: roots !== undefined,
      digests: { ...old?.digests },
      namingFolders: old?.namingFolders.filter((name) => !(name in fetched.digests)) ?? [],
      hung: old?.hung,
      failed: old?.failed,
    };
    for (const name of LIST_NAMES.filter((each) => each in fetched.digests)) {
      header.digests[name] = fetched.digests[name];
      const large = largeLists.get(contents[name] ?? contents)?.bytes;
      const text = JSON.stringify([!large && contents[name], name === "tools" && contents.instructions]);
      if (place.folders.some((folder) => isNamedIn(text, folder) || (large && isNamedIn(large, folder))))
        header.namingFolders.push(name);
    }
    if (mark) header[mark[0]] = [...(header[mark[0]] ?? []), mark[1]];
    this.store.write(this.file, header, contents, (each) => isOwn(each, asker));
    this.saved = LIST_NAMES.some((name) => largeLists.has(contents[name] ?? contents))
      ? { header, contents }
      : undefined;
  }

  private asker(roots: Json | undefined): Asker {
    const { catalog, origin, capabilities, isShared } = this.launch;
    if (!capabilities.roots || isShared) return { ...catalog, withRoots: catalog.place };
    const folders = roots?.get("roots")?.items().map(folderOf) ?? [];
    return { ...catalog, withRoots: roots && placeOf([...catalog.place.folders, ...folders], origin) };
  }
}

function isNamedIn(json: string | Buffer, folder: string): boolean {
  const inUri = encodeURI(Buffer.from(folder).toString().replaceAll("\\", "/"));
  return json.includes(JSON.stringify(folder).slice(1, -1)) || json.includes(inUri);
}

function folderOf(root: Json): string {
  const uri = root.get("uri")?.string ?? "";
  try {
    return fileURLToPath(uri).replace(/(?<=.)[\\/]$/, "");
  } catch {
    // A root that is no local folder still tells one window from another.
    return uri;
  }
}
