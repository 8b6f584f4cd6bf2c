import {
  type CatalogHeader,
  type Contents,
  isRecent,
  LIST_NAMES,
  type ListName,
  type Lists,
  largeLists,
} from "../../cache/catalog.ts";
import { fingerprint } from "../../text/fingerprint.ts";
import { messageOf } from "../../text/message.ts";
import { backOffMs } from "../../time/back-off.ts";
import { Deadline } from "../../time/deadline.ts";
import { seconds, settlesWithin } from "../../time/wait.ts";
import type { Caller, Upstream } from "../../upstreams/upstream.ts";
import { Cancellation } from "../../wire/cancellation.ts";
import { METHOD_NOT_FOUND, RpcError } from "../../wire/errors.ts";
import { Json } from "../../wire/json.ts";
import type { ListKind } from "../../wire/protocol.ts";
import type { LazyUpstream } from "../lazy.ts";
import { fetchList, hasList, LARGE_BYTES, LISTS } from "./fetch.ts";
import { UsableEntries } from "./repair.ts";
import type { StoredCatalogs } from "./stored.ts";

export interface CatalogOwner {
  link: LazyUpstream;
  stored: StoredCatalogs;
  idleCaller: Caller;
  startTimeoutMs(): number;
  listChanged(kind: ListKind): void;
  warn(problem: string): void;
}

const SIDE_LIST_TIMEOUT_MS = 10_000;
const AFTER_JOIN_MS = 100;
const COALESCE_MS = 50;
const MAX_COALESCE_MS = 5000;
const LATE_TOOLS_MS = 2000;
/** A list that has just been read serves the request that it was read for. */
const MIN_TTL_MS = 100;
const RESAVE_MS = 60 * 60 * 1000;
const ROOTS_WAIT_MS = 1000;

/** A time-out during which this process was paused. It does not show that a list hangs. */
class PausedError extends Error {}

/** What one instance's server lists. It is read at each connect and each announced change, and then stored. */
export class LiveCatalog {
  /** Why the tools could not be fetched, until they can. */
  failure: string | undefined;
  contents: Contents | undefined;
  readonly digests: Partial<Record<ListName, string>> = {};
  fetchedAt = 0;
  /** The answer that the server got, if it has asked for roots. */
  roots: Promise<Json> | undefined;
  /** Pending while a server that has just started may still be adding tools that it had last time. */
  lateTools: Promise<unknown> | undefined;
  private lateToolsArrived: (() => void) | undefined;
  private listedBy: Upstream | undefined;
  /** Resolves once what has been loaded is on disk. */
  saving: Promise<void> = Promise.resolve();
  private isRefresh = false;
  private replacesAll = false;
  private isSaveDue = false;
  private readonly loading = new Map<ListName, Promise<void>>();
  /** Lists that the server has said are out of date. */
  private readonly outdated = new Set<ListName>();
  /** How long the server has said that each list stays fresh. */
  private readonly lifetimes = new Map<ListName, { ttlMs: number; fetchedAt: number }>();
  private rereadTimer: NodeJS.Timeout | undefined;
  private falseAlarms = 0;

  constructor(private readonly owner: CatalogOwner) {}

  isListedBy(upstream: Upstream | undefined): boolean {
    return upstream !== undefined && this.listedBy === upstream;
  }

  /** A call does not wait for a list whose lifetime is zero, or each call would cost two requests. */
  isOutdated(name: ListName, forCall = false): boolean {
    if (!this.owner.link.running) return false;
    if (this.outdated.has(name) || (name === "tools" && this.loading.has(name))) return true;
    const lifetime = this.lifetimes.get(name);
    if (!lifetime || (forCall && lifetime.ttlMs <= 0)) return false;
    return Date.now() - lifetime.fetchedAt > Math.max(lifetime.ttlMs, MIN_TTL_MS);
  }

  /** Reads a list from the server, which is started if need be. Loads that race are one. `waiting` can be asked for roots. */
  load(name: ListName, waiting?: Caller): Promise<void> {
    const loading = this.loading.get(name) ?? this.read(name, waiting).finally(() => this.loading.delete(name));
    this.loading.set(name, loading);
    return loading;
  }

  /** Makes sure that the tools are the running server's. If it has listed them before and fails to now, those serve. */
  async loadForCall(caller: Caller): Promise<void> {
    const { link } = this.owner;
    if (this.isListedBy(link.running) && !this.isOutdated("tools", true)) return;
    await this.load("tools", caller).catch((error) => this.isListedBy(link.running) || Promise.reject(error));
  }

  /** Reads a list as it is from now on, where a load under way might bring an older one. */
  async reload(name: ListName): Promise<void> {
    await Promise.allSettled([this.loading.get(name), name === "tools" && this.lateTools]);
    return this.load(name);
  }

  /** Reads everything, the lists that hung included. Once the tools are in, all stored catalogs give way to this one. */
  async refresh(): Promise<void> {
    this.isRefresh = this.replacesAll = true;
    await this.load("tools");
    await Promise.all([this.lateTools, ...LIST_NAMES.slice(1).map((name) => this.load(name))]);
    await this.settled();
  }

  /** Resolves once no load is under way, and what was loaded is on disk. */
  async settled(): Promise<void> {
    await Promise.allSettled(this.loading.values());
    await this.saving;
  }

  connected(): void {
    this.roots = undefined;
    const { link } = this.owner;
    const read = (): void =>
      this.reread(LIST_NAMES.filter((name) => name !== "tools" || !this.isListedBy(link.running)));
    // After the requests that waited for the connection have gone out or, where no start has to be waited for, come back.
    if (link.running?.wasRunning && !this.contents) setTimeout(read, AFTER_JOIN_MS).unref();
    else setImmediate(read);
  }

  changed(kind: ListKind): void {
    for (const name of LIST_NAMES) if (LISTS[name].kind === kind) this.outdated.add(name);
    // A server that keeps announcing changes which change nothing is read less and less often.
    this.rereadTimer ??= setTimeout(
      async () => {
        await Promise.allSettled([...this.outdated].map((name) => this.loading.get(name)));
        this.rereadTimer = undefined;
        this.reread([...this.outdated]);
      },
      backOffMs(this.falseAlarms++, COALESCE_MS, MAX_COALESCE_MS),
    ).unref();
  }

  private reread(names: readonly ListName[]): void {
    // If that fails, the catalog that we have still serves, and `failure` keeps the cause.
    if (this.owner.link.running) for (const name of names) this.load(name).catch(() => {});
  }

  private async read(name: ListName, waiting?: Caller): Promise<void> {
    const { link, idleCaller } = this.owner;
    const caller: Caller = {
      session: waiting?.session,
      cancellation: new Cancellation(),
      capabilities: idleCaller.capabilities,
      notify: idleCaller.notify,
      ask: (method, params, cancellation) => (waiting ?? idleCaller).ask(method, params, cancellation),
    };
    try {
      await link.use(false, (upstream) =>
        name === "tools" ? this.readTools(upstream, caller) : this.readSideList(name, upstream, caller),
      );
    } catch (error) {
      if (name === "tools") this.failure = messageOf(error);
      throw error;
    }
  }

  private async readTools(upstream: Upstream, caller: Caller): Promise<void> {
    const { era, capabilities, instructions, version } = upstream.profile;
    const tools = await this.fetch("tools", upstream, caller, this.owner.startTimeoutMs()).catch((error) => {
      // It is asked even if it announces no tools, because some servers forget to.
      if (error instanceof RpcError && (!capabilities.tools || error.code === METHOD_NOT_FOUND)) return [];
      throw error instanceof RpcError ? new Error(`it refused tools/list: ${error.message}`) : error;
    });
    const profile = { era, capabilities, instructions, version };
    const isFirst = this.listedBy !== upstream;
    this.listedBy = upstream;
    this.failure = undefined;
    this.fetchedAt = Date.now();
    if (this.adopt("tools", tools, profile)) this.lateToolsArrived?.();
    const stored = isFirst ? this.owner.stored.find("tools", undefined) : undefined;
    // A crash can leave a file with a whole header and a damaged end.
    const before = stored && this.owner.stored.read(stored)?.tools;
    if (before) this.compareWithStored(stored, before, this.contents as Contents);
    for (const name of LIST_NAMES.slice(1)) if (!hasList(capabilities, name)) this.adopt(name, []);
    if (!before || !this.isStoredIn(stored, upstream)) this.save();
  }

  /** Writing a large catalog again would slow the first calls after every start. */
  private isStoredIn(header: CatalogHeader, { wasRunning }: Upstream): boolean {
    if (this.isRefresh || header.digests.tools !== this.digests.tools || !isRecent(header.fetchedAt)) return false;
    const isNew = Math.abs(Date.now() - header.fetchedAt) < RESAVE_MS;
    return wasRunning || (isNew && !this.roots && this.owner.stored.isOwn(header, undefined));
  }

  private compareWithStored(header: CatalogHeader, before: Lists["tools"], contents: Contents): void {
    // One copy in memory is enough.
    if (header.digests.tools === this.digests.tools) {
      const large = largeLists.get(contents.tools);
      if (large) largeLists.set(before, large);
      contents.tools = before;
    }
    if (!contents.capabilities.tools?.listChanged || before.length <= contents.tools.length) return;
    const names = new Set(before.map(({ name }) => name));
    if (!contents.tools.every(({ name }) => names.has(name))) return;
    // Some servers add their tools a moment after the handshake, which a host that starts them early never notices.
    const arrival = new Promise<void>((resolve) => {
      this.lateToolsArrived = resolve;
    });
    this.lateTools = settlesWithin(arrival, LATE_TOOLS_MS);
  }

  /** Prompts and resources come after the tools, and whatever goes wrong with them costs only that list. */
  private async readSideList(name: ListName, upstream: Upstream, caller: Caller): Promise<void> {
    const { link, stored } = this.owner;
    if (!this.isListedBy(upstream)) await this.load("tools");
    const hasHung = !this.isRefresh && stored.all.some(({ hung }) => hung?.includes(name));
    if (hasHung || !hasList(upstream.profile.capabilities, name)) {
      this.outdated.delete(name);
      return;
    }
    const timeoutMs = Math.min(SIDE_LIST_TIMEOUT_MS, this.owner.startTimeoutMs());
    let items: Lists[ListName] = [];
    try {
      items = await this.fetch(name, upstream, caller, timeoutMs);
    } catch (error) {
      const timedOut = caller.cancellation.reason !== undefined;
      if (caller.cancellation.reason instanceof PausedError) throw error;
      // A connection that ended says nothing about the list, and nor does the silence of a server that is at work.
      if (link.running !== upstream || (timedOut && link.wasBusyWithin(timeoutMs / 2))) throw error;
      if (!(error instanceof RpcError && error.code === METHOD_NOT_FOUND)) {
        this.owner.warn(`its ${LISTS[name].method} failed: ${messageOf(error)}`);
        // One failure may pass. After a second the list counts as empty, so that asking for it starts nothing.
        const isSecond = stored.all.some(({ failed }) => failed?.includes(name));
        if (timedOut || !isSecond) this.save([timedOut ? "hung" : "failed", name]);
        if (timedOut || !isSecond || this.contents?.[name] || stored.find(name, undefined)) return this.saving;
      }
    }
    if (this.adopt(name, items)) this.save();
  }

  private async fetch<Name extends ListName>(
    name: Name,
    upstream: Upstream,
    caller: Caller,
    timeoutMs: number,
  ): Promise<Lists[Name]> {
    const deadline: Deadline = new Deadline(timeoutMs, () => {
      const message = `${LISTS[name].method} timed out after ${seconds(timeoutMs)}`;
      caller.cancellation.cancel(deadline.pauses > 0 ? new PausedError(message) : new Error(message));
    });
    this.outdated.delete(name);
    this.lifetimes.delete(name);
    try {
      const { items, bytes, ttlMs } = await fetchList(upstream, name, caller);
      // Zero is what servers send by default. One that announces its changes is not read again for that.
      const isAnnounced = ttlMs <= 0 && upstream.profile.capabilities[LISTS[name].kind]?.listChanged;
      if (!isAnnounced) this.lifetimes.set(name, { ttlMs, fetchedAt: Date.now() });
      const entries = new UsableEntries(name, this.owner.warn, upstream.objectionTo);
      if (bytes > LARGE_BYTES) return (await (await import("./large.ts")).readInSlices(items, entries)) as Lists[Name];
      for (const item of items) entries.add(item);
      return entries.finish() as Lists[Name];
    } finally {
      deadline.clear();
    }
  }

  /** Makes a list the current one, and says whether it has changed. `beside` is what its digest covers as well. */
  private adopt(name: ListName, items: unknown[], beside?: object): boolean {
    const list = largeLists.get(items)?.fingerprint ?? items;
    const digest = fingerprint(JSON.stringify(beside ? [beside, list] : list));
    if (digest === this.digests[name]) return false;
    this.digests[name] = digest;
    this.contents = { ...(this.contents as Contents), ...beside, [name]: items };
    this.falseAlarms = 0;
    this.owner.listChanged(LISTS[name].kind);
    return true;
  }

  /** Writes after the calls that waited for the list have gone out, and after any tools that may still come. */
  private save(mark?: ["hung" | "failed", ListName]): void {
    if (this.isSaveDue && !mark) return;
    this.isSaveDue = true;
    this.saving = this.saving
      .then(async () => {
        await Promise.all([new Promise(setImmediate), this.lateTools]);
        const answer = this.roots?.catch(() => Json.EMPTY);
        // Where the catalog is valid depends on the answer, and `saving` must not wait for ever.
        if (answer && !(await settlesWithin(answer, ROOTS_WAIT_MS))) return void answer.then(() => this.save());
        const roots = await answer;
        if (this.replacesAll) this.owner.stored.removeAll();
        this.replacesAll = false;
        this.owner.stored.save({ contents: this.contents as Contents, digests: this.digests }, roots, mark);
      })
      .catch((error) =>
        this.owner.warn(`catalogs cannot be saved, and will be fetched again next time: ${messageOf(error)}`),
      )
      .finally(() => {
        this.isSaveDue = false;
      });
  }
}
