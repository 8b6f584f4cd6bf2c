import type { Catalog, ListName, Lists } from "../../cache/catalog.ts";
import type { CatalogStore } from "../../cache/catalog-store.ts";
import { mask } from "../../config/mask.ts";
import { seconds } from "../../time/wait.ts";
import type { LazyUpstream } from "../../upstreams/lazy.ts";
import type { Caller, Host, Upstream } from "../../upstreams/upstream.ts";
import { Cancellation } from "../../wire/cancellation.ts";
import { METHOD_NOT_FOUND, messageOf, RpcError } from "../../wire/errors.ts";
import type { Json } from "../../wire/json.ts";
import type { ListKind, ToolDefinition } from "../../wire/protocol.ts";
import { admit, storable } from "./admit.ts";
import { fetchList, LIST_NAMES, LISTS } from "./fetch.ts";

/** What the keeper needs of its server. */
export interface CatalogOwner {
  readonly name: string;
  readonly link: LazyUpstream;
  readonly secrets: ReadonlySet<string>;
  readonly config: { startTimeoutMs: number };
  /** A digest of what decides the catalog; undefined where it must not be stored. */
  catalogKey(): string | undefined;
  report(problem: string): void;
  listChanged(kind: ListKind): void;
}

const FRESH_MS = 7 * 24 * 60 * 60 * 1000;
const SIDE_LIST_TIMEOUT_MS = 10_000;
const COALESCE_MS = 50;
const MAX_COALESCE_MS = 5000;
const REMEMBERED_DIRECTORIES = 16;
const UNSTORED = "unstored";
const NONE: never[] = [];

/** Keeps one server's catalog current: from the cache where it can, from the server where it must. */
export class CatalogKeeper {
  /** Why the tools could not be fetched, until they can. */
  failure: string | undefined;
  private readonly loading = new Map<ListName, Promise<void>>();
  /** Lists that the server has said are out of date. */
  private readonly outdated = new Set<ListName>();
  private rereadTimer: NodeJS.Timeout | undefined;
  private rereadDelayMs = COALESCE_MS;
  private unstored: Catalog | undefined;

  constructor(
    private readonly owner: CatalogOwner,
    private readonly store: CatalogStore,
    private readonly host: Host,
    /** The tools of a server that is never asked for them. */
    private readonly fixedTools?: ToolDefinition[],
  ) {
    if (fixedTools)
      this.unstored = {
        format: 1,
        key: UNSTORED,
        fetchedAt: Date.now(),
        era: "legacy",
        capabilities: {},
        tools: fixedTools,
      };
  }

  /** The catalog, even if it has expired. */
  get known(): Catalog | undefined {
    const key = this.owner.catalogKey();
    return key === undefined ? this.unstored : this.store.read(this.owner.name, key);
  }

  get isInMemory(): boolean {
    return this.store.isInMemory(this.owner.name);
  }

  /** Changes whenever the stored catalog or its config does. Undefined while none is stored. */
  get stamp(): string | undefined {
    const key = this.owner.catalogKey();
    const stamp = key && this.store.stamp(this.owner.name);
    return stamp && `${key} ${stamp}`;
  }

  /** Undefined until the list has been fetched. */
  list<Name extends ListName>(name: Name): Lists[Name] | undefined {
    const catalog = this.known;
    if (!catalog) return undefined;
    if (name !== "tools" && !catalog.capabilities[LISTS[name].kind]) return NONE;
    const items = name === "resources" ? catalog.resources?.[process.cwd()] : catalog[name];
    return (items ?? (catalog.hung?.includes(name) ? NONE : undefined)) as Lists[Name] | undefined;
  }

  isFresh(name: ListName): boolean {
    if (this.fixedTools) return true;
    const outdated = this.outdated.has(name) && this.owner.link.running;
    return isRecent(this.known?.fetchedAt ?? 0) && !outdated && this.list(name) !== undefined;
  }

  /** Reads a list from the server, which is started if need be. Loads that race are one. */
  load(name: ListName): Promise<void> {
    if (this.fixedTools) return Promise.resolve();
    const loading = this.loading.get(name) ?? this.read(name).finally(() => this.loading.delete(name));
    this.loading.set(name, loading);
    return loading;
  }

  /** Reads a list as it is from now on, where a load under way might bring an older one. */
  async reload(name: ListName): Promise<void> {
    await Promise.allSettled([this.loading.get(name)]);
    return this.load(name);
  }

  /** Reads everything again, including the lists that hung. */
  async refresh(): Promise<void> {
    const catalog = this.known;
    if (catalog?.hung) await this.save({ ...catalog, hung: undefined });
    await this.load("tools");
    await Promise.all(LIST_NAMES.slice(1).map((name) => this.load(name)));
  }

  /** Resolves once no load is under way. */
  async settled(): Promise<void> {
    await Promise.allSettled(this.loading.values());
  }

  connected(): void {
    // After the requests that waited for the connection have gone out.
    setImmediate(() => this.rereadQuietly(LIST_NAMES));
  }

  changed(kind: ListKind): void {
    for (const name of LIST_NAMES) if (LISTS[name].kind === kind) this.outdated.add(name);
    this.rereadTimer ??= setTimeout(async () => {
      await Promise.allSettled([...this.outdated].map((name) => this.loading.get(name)));
      this.rereadTimer = undefined;
      // Until a read brings a real change, a server that cries wolf is heard less and less often.
      this.rereadDelayMs = Math.min(2 * this.rereadDelayMs, MAX_COALESCE_MS);
      this.rereadQuietly([...this.outdated]);
    }, this.rereadDelayMs).unref();
  }

  private rereadQuietly(names: ListName[]): void {
    if (!this.owner.link.running) return;
    // The catalog that we have still serves, and `failure` keeps the cause.
    for (const name of names) this.load(name).catch(() => {});
  }

  private async read(name: ListName): Promise<void> {
    const { host } = this;
    const key = this.owner.catalogKey();
    const caller: Caller = {
      background: true,
      cancellation: new Cancellation(),
      capabilities: host.capabilities,
      notify: () => {},
      ask: (method, params, cancellation) => host.ask(method, params, cancellation),
    };
    try {
      await this.owner.link.use(caller, (upstream) =>
        name === "tools" ? this.readTools(upstream, caller) : this.readSideList(name, upstream, caller),
      );
    } catch (error) {
      if (key !== this.owner.catalogKey()) return this.read(name);
      if (name === "tools") this.failure = mask(messageOf(error), this.owner.secrets);
      throw error;
    }
  }

  private async readTools(upstream: Upstream, caller: Caller): Promise<void> {
    const { era, capabilities, instructions } = upstream.profile;
    const fetched = await this.fetch("tools", upstream, caller, this.owner.config.startTimeoutMs).catch((error) => {
      // Asked even if it announces no tools, because some servers forget to.
      if (error instanceof RpcError && (!capabilities.tools || error.code === METHOD_NOT_FOUND)) return [];
      throw error instanceof RpcError ? new Error(`it refused tools/list: ${error.message}`) : error;
    });
    const before = this.known;
    const tools = this.admitted("tools", fetched);
    this.failure = undefined;
    const saving = this.save({
      ...before,
      format: 1,
      key: this.owner.catalogKey() ?? UNSTORED,
      fetchedAt: Date.now(),
      era,
      capabilities,
      instructions: instructions && mask(instructions, this.owner.secrets),
      tools,
    });
    if (tools !== before?.tools) this.announce("tools");
    // Unchanged, they may still be news to the host, if another process fetched them after it had asked.
    else this.owner.listChanged("tools");
    await saving;
  }

  /** Prompts and resources come after the tools, and whatever goes wrong with them costs only that list. */
  private async readSideList(name: Exclude<ListName, "tools">, upstream: Upstream, caller: Caller): Promise<void> {
    await (this.known ? Promise.allSettled([this.loading.get("tools")]) : this.load("tools"));
    if (!upstream.profile.capabilities[LISTS[name].kind] || this.known?.hung?.includes(name)) {
      this.outdated.delete(name);
      return;
    }
    const timeoutMs = Math.min(SIDE_LIST_TIMEOUT_MS, this.owner.config.startTimeoutMs);
    try {
      await this.saveSideList(name, this.admitted(name, await this.fetch(name, upstream, caller, timeoutMs)));
    } catch (error) {
      const { link } = this.owner;
      const catalog = this.known;
      const timedOut = caller.cancellation.reason !== undefined;
      // A connection that ended says nothing about the list, and nor does the silence of a server that is at work.
      if (!catalog || link.running !== upstream || (timedOut && link.wasBusyWithin(timeoutMs / 2))) throw error;
      if (error instanceof RpcError && error.code === METHOD_NOT_FOUND) return this.saveSideList(name, NONE);
      this.owner.report(`its ${LISTS[name].method} failed: ${messageOf(error)}`);
      if (timedOut) await this.save({ ...catalog, hung: [...(catalog.hung ?? []), name] });
      // One failure may pass. After a second the list counts as empty, so that asking for it starts nothing.
      else if (catalog.failed?.includes(name)) await this.saveSideList(name, this.list(name) ?? NONE);
      else await this.save({ ...catalog, failed: [...(catalog.failed ?? []), name] });
    }
  }

  private async saveSideList(name: ListName, items: unknown[]): Promise<void> {
    const catalog = this.known;
    if (!catalog || items === this.list(name)) return;
    const saving = this.save({
      ...catalog,
      [name]: name === "resources" ? withDirectory(catalog.resources, items) : items,
    });
    this.announce(name);
    await saving;
  }

  private async fetch(name: ListName, upstream: Upstream, caller: Caller, timeoutMs: number): Promise<Json[]> {
    const giveUp = (): void =>
      caller.cancellation.cancel(new Error(`${LISTS[name].method} timed out after ${seconds(timeoutMs)}`));
    const timer = setTimeout(giveUp, timeoutMs);
    this.outdated.delete(name);
    try {
      const items = await fetchList(upstream, name, caller);
      if (this.owner.link.wasReplaced(upstream)) throw new Error("it was replaced while it listed");
      return items;
    } finally {
      clearTimeout(timer);
    }
  }

  /** An unchanged list keeps its identity, and with it all that was derived from it. */
  private admitted<Name extends ListName>(name: Name, fetched: Json[]): Lists[Name] {
    const items = admit(name, fetched, this.owner.secrets, (problem) => this.owner.report(problem));
    const before = this.list(name);
    return before && JSON.stringify(before) === JSON.stringify(items) ? before : items;
  }

  private announce(name: ListName): void {
    this.rereadDelayMs = COALESCE_MS;
    this.owner.listChanged(LISTS[name].kind);
  }

  private async save(catalog: Catalog): Promise<void> {
    if (catalog.key === UNSTORED) this.unstored = catalog;
    else await this.store.write(this.owner.name, catalog, storable(catalog, this.owner.secrets));
  }
}

export function isRecent(fetchedAt: number): boolean {
  // A date far ahead would otherwise never expire.
  return Math.abs(Date.now() - fetchedAt) < FRESH_MS;
}

function withDirectory(all: Catalog["resources"], items: unknown): Record<string, unknown> {
  const others = Object.entries(all ?? {}).filter(([directory]) => directory !== process.cwd());
  return Object.fromEntries([...others.slice(1 - REMEMBERED_DIRECTORIES), [process.cwd(), items]]);
}
