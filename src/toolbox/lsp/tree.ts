import { type Dirent, existsSync, lstatSync, readFileSync, type Stats, statSync } from "node:fs";
import { basename, join, relative, sep } from "node:path";
import { fileStamp } from "../../disk/stamp.ts";
import { walk } from "../../disk/walk.ts";
import { inSlices } from "../../time/slices.ts";
import type { ToolContext } from "../../tools/tool.ts";
import { privateTest } from "../access.ts";
import { projectAncestors } from "../folders.ts";
import { gitIgnores } from "../gitignore.ts";
import { perServer } from "../per-server.ts";
import { MAX_ENTRIES, NEVER_ENTERED, packageFolders } from "./project-files.ts";
import { waitFor } from "./waiting.ts";
import { FolderWatch, isWatchable } from "./watch.ts";

/** One version of a file. A change makes a new object, so what is derived from a file can be kept with it. */
export interface FileVersion {
  stamp: string;
  /** A filter of the words in it, once they have been read. Null if it is not searched for words. */
  words: Uint8Array | null | undefined;
}

/** The paths that have changed, each with whether it existed before. */
export type Changes = Map<string, boolean>;

const IDLE_MS: number = 10 * 60_000;
/** A scan serves every call, so no call cancels it. */
const UNCANCELLED: AbortSignal = new AbortController().signal;

const treesOf = perServer(
  () => new Map<string, FileTree>(),
  async (trees) => {
    for (const tree of trees.values()) tree.release();
  },
);

/** The files of a repository, with every change made before this call. */
export async function currentTree(root: string, context: ToolContext): Promise<FileTree> {
  const { origin } = context;
  const trees = treesOf(context);
  const tree = trees.get(root) ?? new FileTree(root, projectAncestors(root, origin).length > 0, privateTest(origin));
  trees.set(root, tree);
  const refreshed = tree.refresh();
  await waitFor(refreshed, `the list of files in ${root}`, context);
  await refreshed;
  return tree;
}

export class FileTree {
  /** A folder of installed packages counts as one file. */
  readonly files = new Map<string, FileVersion>();
  /** Every change is added to each of these maps. Its owner empties it once it has dealt with them. */
  readonly subscribers = new Set<Changes>();
  readonly linkedFolders = new Set<string>();
  /** By extension, the outermost paths that Git ignores and that hold such files. A search for a word fills it. */
  readonly ignored = new Map<string, Set<string>>();
  isComplete = true;
  isIgnored: ReturnType<typeof gitIgnores>;
  private readonly watch = new FolderWatch();
  /** Links and package folders, whose changes no watched folder reports. */
  private readonly polled = new Set<string>();
  /** The folders that are not gone into. */
  private readonly skipped = new Set<string>();
  private queue: Promise<unknown> = Promise.resolve();
  private inode: number | undefined;
  private idleTimer: NodeJS.Timeout | undefined;

  /** Without `isDeep`, as in the home folder, only the root's own files count. */
  constructor(
    readonly root: string,
    private readonly isDeep: boolean,
    readonly isPrivate: (realPath: string) => boolean,
  ) {
    this.isIgnored = gitIgnores(root);
  }

  refresh(): Promise<void> {
    clearTimeout(this.idleTimer);
    this.idleTimer = setTimeout(() => this.release(), IDLE_MS).unref();
    const done = this.queue.then(() => this.update());
    this.queue = done.catch(() => this.watch.close());
    return done;
  }

  /** Whether the tree has the files of this folder, or is sure to have them once it is made. */
  follows(folder: string): boolean {
    const { root } = this;
    if (folder === root) return true;
    if (!this.isDeep || !folder.startsWith(root + sep)) return false;
    for (let each = folder; each.length > root.length; each = each.slice(0, each.lastIndexOf(sep))) {
      if (this.skipped.has(each) || this.linkedFolders.has(each)) return false;
    }
    return !/[\\/](\.|node_modules)/.test(folder.slice(root.length)) || existsSync(folder);
  }

  /** Closes the watchers and frees the memory. The next refresh scans again. */
  release(): void {
    clearTimeout(this.idleTimer);
    this.queue = this.queue.then(() => {
      this.watch.close();
      if (this.subscribers.size === 0) this.files.clear();
    });
  }

  private async update(): Promise<void> {
    const { touched, isAll } = await this.watch.take();
    const { ino } = statSync(this.root);
    const rulesChanged = [...touched].some((path) => basename(path) === ".gitignore");
    // Two writes within one tick of the clock can leave the same stamp, so a file with an event counts as changed
    // anyway.
    for (const path of touched) if (this.files.has(path)) this.record(path, fileStamp(path), true);
    if (!isAll || rulesChanged || ino !== this.inode || touched.has(this.root)) {
      this.inode = ino;
      this.isComplete = true;
      this.isIgnored = gitIgnores(this.root);
      this.ignored.clear();
      for (const version of this.files.values()) version.words ??= undefined;
      this.watch.restart(isWatchable(this.root));
      this.watch.add(this.root);
      return this.scan(this.root, true, true);
    }
    for (const path of touched) {
      const wasFolder = this.watch.remove(path);
      const kind = kindOf(path);
      const enters = kind !== undefined && this.visit(path, kind);
      if (wasFolder || enters) await this.scan(path, enters, wasFolder);
    }
    for (const path of this.polled) this.record(path, fileStamp(path));
  }

  /** Records what is in a folder now, and drops what is no longer there. */
  private async scan(folder: string, enters: boolean, wasKnown: boolean): Promise<void> {
    const prefix = join(folder, sep);
    const gone = new Set(wasKnown ? [...this.files.keys()].filter((path) => path.startsWith(prefix)) : []);
    if (wasKnown) for (const path of this.polled) if (path.startsWith(prefix)) this.polled.delete(path);
    const entries = enters ? walk(folder, null, { unreadable() {} }) : [];
    let seen = 0;
    await inSlices(entries, UNCANCELLED, ({ path, dirent, enter }) => {
      if (!dirent.isDirectory()) gone.delete(path);
      if (this.visit(path, dirent)) enter(null);
      this.isComplete &&= ++seen <= MAX_ENTRIES;
      return seen <= MAX_ENTRIES;
    });
    for (const path of gone) if (!this.polled.has(path)) this.record(path, undefined);
  }

  /** Records a file, or starts to watch a folder and says to go into it. */
  private visit(path: string, kind: Dirent | Stats): boolean {
    if (!kind.isDirectory()) {
      if (kind.isSymbolicLink()) this.polled.add(path);
      this.record(path, fileStamp(path));
      return false;
    }
    this.linkedFolders.delete(path);
    const enters = this.visitFolder(path);
    if (enters) this.skipped.delete(path);
    else this.skipped.add(path);
    return enters;
  }

  private visitFolder(path: string): boolean {
    const name = basename(path);
    const packages = packageFolders(path, name);
    for (const folder of packages ?? []) {
      this.polled.add(folder);
      this.record(folder, fileStamp(folder));
    }
    if (packages || !this.isDeep || NEVER_ENTERED.has(name) || this.isPrivate(path)) return false;
    // Hidden folders hold tools' caches and other work trees, but also sources such as `.storybook`.
    const isHidden = `${sep}${relative(this.root, path)}`.includes(`${sep}.`);
    if (isHidden && this.isIgnored(path, true)) return false;
    if (existsSync(join(path, ".git")) && (isHidden || isLinkedWorkTree(path))) return false;
    this.watch.add(path);
    return true;
  }

  private record(path: string, stamp: string | undefined, isTouched = false): void {
    const before = this.files.get(path);
    if (before?.stamp === stamp && !isTouched) return;
    if (stamp && this.polled.has(path) && isLinkToFolder(path)) this.linkedFolders.add(path);
    else this.linkedFolders.delete(path);
    if (stamp) this.files.set(path, { stamp, words: undefined });
    else this.files.delete(path);
    for (const changes of this.subscribers) if (!changes.has(path)) changes.set(path, before !== undefined);
  }
}

/** Whether a folder is a linked work tree, which holds another branch's copy of the same files. */
function isLinkedWorkTree(folder: string): boolean {
  try {
    return /^gitdir:.*[\\/]worktrees[\\/][^\\/]+$/.test(readFileSync(join(folder, ".git"), "utf8").trim());
  } catch {
    // In a repository of its own, `.git` is a folder.
    return false;
  }
}

export function isLinkToFolder(path: string): boolean {
  return Boolean(kindOf(path)?.isSymbolicLink() && existsSync(path) && statSync(path).isDirectory());
}

function kindOf(path: string): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch {
    // A folder above it has become a file, or can no longer be read.
    return undefined;
  }
}
