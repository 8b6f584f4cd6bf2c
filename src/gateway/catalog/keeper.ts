import { isRecent, type ListName, type Lists } from "../../cache/catalog.ts";
import type { CatalogStore } from "../../cache/catalog-store.ts";
import { mask } from "../../config/mask.ts";
import { messageOf } from "../../text/message.ts";
import { seconds } from "../../time/wait.ts";
import type { Caller, Host, Upstream } from "../../upstreams/upstream.ts";
import { Cancellation } from "../../wire/cancellation.ts";
import { METHOD_NOT_FOUND, RpcError } from "../../wire/errors.ts";
import type { Json } from "../../wire/json.ts";
import type { ListKind, ToolDefinition } from "../../wire/protocol.ts";
import type { Server } from "../server.ts";
import { admit } from "./admit.ts";
import { fetchList, LIST_NAMES, LISTS } from "./fetch.ts";
import { KnownCatalog, NONE } from "./known.ts";

const SIDE_LIST_TIMEOUT_MS = 10_000;
const COALESCE_MS = 50;
const MAX_COALESCE_MS = 5000;

/** Keeps one server's catalog current: from the cache where it can, from the server where it must. */
export class CatalogKeeper extends KnownCatalog {
  /** Why the tools could not be fetched, until they can. */
  failure: string | undefined;
  private readonly loading = new Map<ListName, Promise<void>>();
  /** Lists that the server has said are out of date. */
  private readonly outdated = new Set<ListName>();
  private rereadTimer: NodeJS.Timeout | undefined;
  private rereadDelayMs = COALESCE_MS;

  constructor(
    owner: Server,
    store: CatalogStore,
    private readonly host: Host,
    /** The tools of a server that is never asked for them. */
    private readonly fixedTools?: ToolDefinition[],
  ) {
    super(owner, store);
    if (fixedTools) void this.saveTools(fixedTools, { era: "legacy", capabilities: {} });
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
    const { capabilities } = upstream.profile;
    const fetched = await this.fetch("tools", upstream, caller, this.owner.config.startTimeoutMs).catch((error) => {
      // Asked even if it announces no tools, because some servers forget to.
      if (error instanceof RpcError && (!capabilities.tools || error.code === METHOD_NOT_FOUND)) return [];
      throw error instanceof RpcError ? new Error(`it refused tools/list: ${error.message}`) : error;
    });
    const before = this.list("tools");
    const tools = this.admitted("tools", fetched);
    this.failure = undefined;
    const saving = this.saveTools(tools, upstream.profile);
    if (tools !== before) this.announce("tools");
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
    if (!this.known || items === this.list(name)) return;
    const saving = this.saveList(name, items);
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
}
