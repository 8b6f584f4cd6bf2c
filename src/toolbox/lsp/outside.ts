import { readdirSync, realpathSync, type Stats, statSync } from "node:fs";
import { basename, dirname, join, sep } from "node:path";
import { stampOf } from "../../disk/stamp.ts";
import { inSlices } from "../../time/slices.ts";
import { isSetting, isSource } from "./changes.ts";
import type { Language } from "./languages.ts";
import type { FileTree } from "./tree.ts";
import { FolderWatch, isWatchable } from "./watch.ts";

/** The stamps of the entries of a folder that can matter, by name. */
type Listing = Map<string, string>;

interface Visit {
  folder: string;
  isDeep: boolean;
  /** The folder at or above this one that holds too much to look at before every call, as installed packages do. */
  bulk?: string | undefined;
}

const MAX_FOLDERS = 20_000;
const FOLDER = "folder ";
const PACKAGES = /^.*?[\\/](node_modules|site-packages|dist-packages)(?=$|[\\/])/;
const PACKAGE_LIST = /[\\/](node_modules([\\/]@[^\\/]+)?|site-packages|dist-packages)$/;
const CACHES = /^(__pycache__|\.cache|\.tmp|\.vite.*)$/;
const IS_LINUX: boolean = process.platform === "linux";

/** Notices changes to what one server reads beyond the files of its repository's tree. */
export class OutsideFiles {
  /** Whether something has changed that the server can learn only by starting afresh. */
  isStale = false;
  /** The first folder that was past the limit. */
  unfollowed: string | undefined;
  /** The server may have read a path at any time since this one, so a later change counts once the path is followed. */
  since: number = Date.now();
  private readonly listings = new Map<string, Listing>();
  /** The real paths of the folders that are followed to any depth, which ends a cycle of links. */
  private readonly entered = new Set<string>();
  private readonly unwatched = new Set<string>();
  /** Paths whose coming, going or replacement no followed folder would show. */
  private readonly polled = new Map<string, { stamp: string | undefined; read: (stats: Stats) => string }>();
  private readonly edited = new Set<string>();
  private readonly watch = new FolderWatch();

  constructor(
    private readonly tree: FileTree,
    private readonly language: Language,
    private readonly signal: AbortSignal,
  ) {
    this.watch.restart(true);
    signal.addEventListener("abort", () => this.watch.close());
  }

  /** Follows one path, which need not exist. */
  poll(path: string, read: (stats: Stats) => string = entryStamp): void {
    if (this.polled.has(path)) return;
    const stats = statsOf(path);
    this.polled.set(path, { stamp: stats && read(stats), read });
    this.isStale ||= Boolean(stats?.isFile() && this.isRecent(stats));
  }

  /** Follows the files of a folder, which need not exist, and with `isDeep` those of the folders in it. */
  async follow(folder: string, isDeep: boolean, isBulk = false): Promise<void> {
    if ((!isDeep && this.listings.has(folder)) || this.tree.follows(folder)) return;
    const packages = PACKAGES.exec(folder)?.[0];
    // A package is replaced as a whole, and its manifest and its own packages lie above the files that are read.
    if (packages && packages !== folder) await this.follow(dirname(folder), false);
    const visits: Visit[] = [{ folder, isDeep, bulk: packages ?? (isBulk ? folder : undefined) }];
    await inSlices(visits, this.signal, (visit) => void visits.push(...this.visit(visit)));
  }

  /** The files whose text has changed since the last time. Any other change sets `isStale`. */
  async takeEdits(): Promise<string[]> {
    const { touched, isAll } = await this.watch.take();
    for (const [path, { stamp, read }] of this.polled) {
      const stats = statsOf(path);
      this.isStale ||= (stats && read(stats)) !== stamp;
    }
    const folders = new Set(
      isAll ? [...this.unwatched, ...[...touched].map(dirname), ...touched] : this.listings.keys(),
    );
    await inSlices(folders, this.signal, (folder) => {
      const before = this.listings.get(folder);
      if (!before) return true;
      // A folder that was made anew has lost its watcher.
      if (IS_LINUX && !this.unwatched.has(folder)) this.watch.add(folder);
      const listing = this.list(folder);
      this.isStale ||= listing.size !== before.size;
      for (const [name, stamp] of listing) {
        const [path, old] = [join(folder, name), before.get(name)];
        if (!old || old.startsWith(FOLDER) || stamp.startsWith(FOLDER)) this.isStale ||= stamp !== old;
        // Two writes within one tick of the clock can leave the same stamp. Other systems also report reads.
        else if (stamp !== old || (IS_LINUX && touched.has(path))) this.noteEdit(path);
      }
      return !this.isStale;
    });
    const edits = [...this.edited];
    this.edited.clear();
    return edits;
  }

  /** Starts to follow one folder, and gives those to follow next. */
  private visit({ folder, isDeep, bulk }: Visit): Visit[] {
    if (this.tree.follows(folder)) return [];
    const real = realOrNothing(folder);
    if (real && this.tree.isPrivate(real)) return [];
    if (real && this.listings.size >= MAX_FOLDERS) {
      this.unfollowed ??= folder;
      return [];
    }
    const stats = real ? statsOf(real) : undefined;
    const isNew = !this.listings.has(folder);
    const isBulkTop = folder === bulk && stats !== undefined && !isWatchable(folder);
    // A listing leaves out hidden folders. A parent that is polled and has no listing is still missing.
    const parent = dirname(folder);
    const showsInParent = this.listings.has(parent) ? !basename(folder).startsWith(".") : this.polled.has(parent);
    if (isBulkTop) this.poll(folder, stampOf);
    else if (!showsInParent) this.poll(folder);
    if (!real || !stats?.isDirectory()) return [];
    if (isNew) {
      if (!bulk && !isWatchable(folder)) this.unwatched.add(folder);
      else if (IS_LINUX || isBulkTop) this.watch.add(folder, !IS_LINUX);
      this.isStale ||= this.isRecent(stats);
    }
    const listing = this.listings.get(folder) ?? this.list(folder, true);
    const folders = [...listing].flatMap(([name, stamp]) => (stamp.startsWith(FOLDER) ? join(folder, name) : []));
    const next = isNew && PACKAGE_LIST.test(folder) ? folders.flatMap((path) => this.packageVisits(path, bulk)) : [];
    if (!isDeep || this.entered.has(real)) return next;
    this.entered.add(real);
    const isPackageList = (path: string): boolean => basename(path) === "node_modules";
    return [
      ...next,
      ...folders.map((path) => ({
        folder: path,
        isDeep: !isPackageList(path),
        bulk: bulk ?? (isPackageList(path) ? path : undefined),
      })),
    ];
  }

  /** A scope lists packages too. A linked package is followed whole, since it may not have been built yet. */
  private packageVisits(path: string, bulk: string | undefined): Visit[] {
    if (basename(path).startsWith("@")) return [{ folder: path, isDeep: false, bulk }];
    const real = realOrNothing(path);
    return real && !PACKAGES.test(real) && !this.tree.follows(real) ? [{ folder: real, isDeep: true }] : [];
  }

  private list(folder: string, isFirst = false): Listing {
    const listing: Listing = new Map();
    const takesAll = PACKAGE_LIST.test(folder);
    const prefix = join(folder, sep);
    for (const dirent of entriesOf(folder)) {
      const { name } = dirent;
      const matters = takesAll || isSource(name, this.language) || isSetting(name, this.language);
      if (CACHES.test(name) || (!matters && (dirent.isFile() || name.startsWith(".")))) continue;
      const stats = statsOf(prefix + name);
      if (!stats || (!matters && !stats.isDirectory())) continue;
      listing.set(name, entryStamp(stats));
      if (isFirst && stats.isFile() && this.isRecent(stats)) this.noteEdit(prefix + name);
    }
    this.listings.set(folder, listing);
    return listing;
  }

  private noteEdit(path: string): void {
    if (isSource(path, this.language) && !PACKAGE_LIST.test(dirname(path))) this.edited.add(path);
    else this.isStale = true;
  }

  private isRecent({ ctimeMs }: Stats): boolean {
    return Math.floor(ctimeMs) > this.since;
  }
}

/** A folder's stamp changes only when another takes its place, which may well get the same inode. */
function entryStamp(stats: Stats): string {
  return stats.isDirectory() ? `${FOLDER}${stats.dev} ${stats.ino} ${stats.birthtimeMs}` : stampOf(stats);
}

const statsOf = orNothing((path) => statSync(path, { throwIfNoEntry: false }));
const realOrNothing = orNothing((path) => realpathSync.native(path));
const entriesOf = (folder: string) => orNothing((path) => readdirSync(path, { withFileTypes: true }))(folder) ?? [];

/** What is missing or out of reach for us is so for the server too. */
function orNothing<Value>(read: (path: string) => Value): (path: string) => Value | undefined {
  return (path) => {
    try {
      return read(path);
    } catch {
      return undefined;
    }
  };
}
