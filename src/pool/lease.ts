import {
  type CatalogHeader,
  type Contents,
  isRecent,
  LIST_NAMES,
  type ListName,
  type Lists,
  type Setting,
} from "../cache/catalog.ts";
import { fingerprint } from "../text/fingerprint.ts";
import { settlesWithin } from "../time/wait.ts";
import type { Launch } from "../upstreams/launch.ts";
import { NotRunError } from "../upstreams/upstream.ts";
import type { Json } from "../wire/json.ts";
import type { Borrower } from "./borrower.ts";
import { LISTS } from "./catalog/fetch.ts";
import type { LiveCatalog } from "./catalog/live.ts";
import { StoredCatalogs } from "./catalog/stored.ts";
import type { Instance } from "./instance.ts";
import type { Pool } from "./pool.ts";

/** One list, wherever it comes from. Its entries are not read until someone needs them. */
export interface KnownList {
  digest: string;
  fetchedAt: number;
  /** Where the server gave it, and with which offer. The host's roots count only if the server has asked for them. */
  source: Pick<Setting, "place" | "offered">;
  /** Set if it was fetched elsewhere, and is only expected to be the same here. */
  isLent?: boolean;
  contents(): Contents | undefined;
}

const EMPTY_DIGEST: string = fingerprint("[]");
const EMPTY: never[] = [];
const ROOTS_WAIT_MS = 1000;

/** One session's hold on a launch. Until the server is needed it has no instance, and answers from stored catalogs. */
export class Lease {
  readonly stored: StoredCatalogs;
  /** Set once it has been borrowed. */
  instance: Instance | undefined;
  private readonly found = new Map<ListName, KnownList>();
  private readonly listed = new Map<ListName, KnownList & { live: LiveCatalog; roots: Json | undefined }>();
  private checkedAt: number = Date.now();
  private isReleased = false;

  constructor(
    private readonly pool: Pool,
    public launch: Launch,
    private readonly borrower: Borrower,
  ) {
    this.stored = new StoredCatalogs(pool.catalogs, launch);
  }

  borrow(): Instance {
    if (this.isReleased) throw new NotRunError("it is no longer being served");
    this.instance ??= this.pool.borrow(this.launch, this.borrower);
    return this.instance;
  }

  release(isOutdated: boolean): void {
    if (this.instance && !this.isReleased) this.pool.giveBack(this.instance, this.borrower, isOutdated);
    this.isReleased = true;
  }

  /** What the instance has listed, or else what is stored and valid here, even if that has expired. */
  known(name: ListName): KnownList | undefined {
    const live = this.instance?.catalog;
    const digest = live?.digests[name];
    const found = this.found.get(name);
    if (
      live &&
      digest &&
      (!found || found.fetchedAt <= live.fetchedAt || live.isListedBy(this.instance?.link.running))
    ) {
      return this.listedBy(live, name, digest);
    }
    // Another process may have fetched what was missing or expired.
    return found && isRecent(found.fetchedAt) ? found : this.lookUp(name);
  }

  list<Name extends ListName>(name: Name): Lists[Name] | undefined {
    const known = this.known(name);
    return known?.digest === EMPTY_DIGEST ? EMPTY : (known?.contents()?.[name] as Lists[Name] | undefined);
  }

  isFresh(name: ListName): boolean {
    return isRecent(this.known(name)?.fetchedAt ?? 0) && !this.instance?.catalog.isOutdated(name);
  }

  /**
   * Fetches a list, unless the host's roots turn out to be those that a stored one was fetched with.
   * Unless it `isUrgent`, another window that is fetching it already is waited for.
   */
  async fetch(name: ListName, isUrgent = false): Promise<void> {
    const { client } = this.borrower;
    if (!client.knownRoots && this.launch.capabilities.roots && this.stored.all.some((each) => each.askedForRoots)) {
      await settlesWithin(client.roots(), ROOTS_WAIT_MS);
    }
    const isDone = (): boolean => this.isFresh(name) && this.list(name) !== undefined;
    const isUp = (): boolean => Boolean(this.instance?.link.running || this.instance?.link.starting);
    const needsNoTurn = (): boolean => isDone() || isUp() || this.isReleased;
    const mayWait = !isUrgent && !this.launch.isShared && !needsNoTurn();
    const endTurn = mayWait ? await (await import("./catalog/turns.ts")).takeTurn(this.launch, needsNoTurn) : undefined;
    try {
      if (!isDone()) await this.borrow().catalog.load(name);
      // The host may have been given a list without it.
      else if (mayWait) this.borrower.listChanged(LISTS[name].kind);
    } finally {
      void Promise.resolve(this.instance?.catalog.settled()).then(endTurn);
    }
  }

  /** Takes up the lists that another process has stored since, as `refresh` does. A running server's own come first. */
  revalidate(): void {
    if (this.instance?.link.running || (this.found.size === 0 && !this.instance)) return;
    if (!this.stored.wasWrittenSince(this.checkedAt)) return;
    this.checkedAt = Date.now();
    for (const name of LIST_NAMES) {
      const before = this.found.has(name) || this.instance?.catalog.digests[name] ? this.known(name) : undefined;
      const header = before && this.stored.find(name, this.borrower.client.knownRoots);
      if (!header || header.digests[name] === before.digest || header.fetchedAt <= before.fetchedAt) continue;
      this.remember(name, header);
      this.borrower.listChanged(LISTS[name].kind);
    }
  }

  rootsChanged(): void {
    this.found.clear();
    const { instance } = this;
    if (!instance || this.launch.isShared) return;
    const { link, catalog } = instance;
    link.running?.rootsChanged();
    if (link.running || link.starting || !catalog.roots || instance.subscriptions.size > 0) return;
    // It has stopped, so it cannot announce that what it listed for the old roots has changed.
    this.pool.giveBack(instance, this.borrower);
    this.instance = undefined;
  }

  /** For what only counts tools: from now on, any catalog with the launch's key will do. */
  acceptAnyCatalog(): void {
    const [header] = this.known("tools") ? [] : this.stored.all;
    if (header) this.remember("tools", header);
  }

  /** The same object until something changes, so that a call needn't work out again what follows from it. */
  private listedBy(live: LiveCatalog, name: ListName, digest: string): KnownList {
    const { fetchedAt } = live;
    const roots = live.roots && this.borrower.client.knownRoots;
    const last = this.listed.get(name);
    if (last?.live === live && last.digest === digest && last.fetchedAt === fetchedAt && last.roots === roots)
      return last;
    const source = { place: this.stored.placeWith(roots), offered: this.launch.catalog.offered };
    const known = { live, roots, digest, fetchedAt, source, contents: () => live.contents };
    this.listed.set(name, known);
    return known;
  }

  private lookUp(name: ListName): KnownList | undefined {
    const header = this.stored.find(name, this.borrower.client.knownRoots);
    const hung = header || name === "tools" ? undefined : this.stored.all.find((each) => each.hung?.includes(name));
    if (hung) return { digest: EMPTY_DIGEST, fetchedAt: hung.fetchedAt, source: hung, contents: () => undefined };
    return header ? this.remember(name, header) : this.found.get(name);
  }

  private remember(name: ListName, header: CatalogHeader): KnownList {
    let read: Contents | undefined;
    const contents = (): Contents | undefined => {
      read ??= this.stored.read(header);
      if (read) return read;
      // The file has been replaced since, or is damaged.
      const live = this.instance?.catalog;
      if (live && live.digests[name] === header.digests[name]) return live.contents;
      this.found.delete(name);
      const now = this.stored.find(name, this.borrower.client.knownRoots);
      return now && now.digests[name] === header.digests[name] ? this.stored.read(now) : undefined;
    };
    const isLent = !this.stored.isOwn(header, this.borrower.client.knownRoots);
    const known = {
      digest: header.digests[name] ?? "",
      fetchedAt: header.fetchedAt,
      source: header,
      isLent,
      contents,
    };
    this.found.set(name, known);
    return known;
  }
}
