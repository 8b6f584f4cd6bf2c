import { CatalogStore } from "../cache/catalog-store.ts";
import { DerivedFiles } from "../cache/derived.ts";
import { readyToExit } from "../time/exit.ts";
import { slots } from "../time/slots.ts";
import { settlesWithin } from "../time/wait.ts";
import type { Launch } from "../upstreams/launch.ts";
import { NotRunError } from "../upstreams/upstream.ts";
import type { Borrower } from "./borrower.ts";
import { Instance, type Role } from "./instance.ts"; // deferred

/** A catalog that is almost in is worth this wait, or the next start would have to fetch it again. */
const CATALOG_GRACE_MS = 300;

/** All that the sessions of one process have in common: the running servers, and the caches. */
export class Pool {
  readonly catalogs = new CatalogStore();
  readonly derived = new DerivedFiles();
  /** For the starts that only fetch a catalog. */
  readonly fetchSlots = slots(6, 1000);
  /** Includes those that have lost their last borrower, and still finish calls or are being stopped. */
  readonly instances = new Set<Instance>();
  /** All that each entry has had, since a server may still print a secret that has been replaced. */
  private readonly secrets = new Map<string, Set<string>>();
  /** The shared ones that can still be borrowed, by key, each with the timer that ends it if it has no borrower. */
  private readonly shared = new Map<string, { instance: Instance; linger?: NodeJS.Timeout }>();
  private isClosed = false;

  constructor(
    private readonly role: Role = "alone",
    private readonly instanceGone?: () => void,
    /** Throws a NotRunError to keep a launch from starting. */
    private readonly admit?: (launch: Launch) => void,
  ) {}

  /** The instance for a launch: a new one, unless the launch is shared and another session has it already. */
  borrow(launch: Launch, borrower: Borrower): Instance {
    if (this.isClosed) throw new NotRunError("it is no longer being served");
    const lent = launch.isShared ? this.shared.get(launch.key) : undefined;
    clearTimeout(lent?.linger);
    const instance = lent?.instance ?? this.create(launch, borrower);
    if (launch.isShared) this.shared.set(launch.key, { instance });
    instance.add(borrower);
    return instance;
  }

  /** An instance that nobody borrows any more is stopped once its calls have finished, unless it is to linger. */
  giveBack(instance: Instance, borrower: Borrower, isOutdated = false): void {
    instance.remove(borrower);
    if (instance.borrowers.size > 0) return;
    const { launch, link } = instance;
    instance.isOutdated = isOutdated;
    const mayLinger = launch.isShared && this.role !== "window" && link.running && !isOutdated;
    const lingerMs = mayLinger && borrower.settings().lingerMs;
    if (!lingerMs) this.retire(instance);
    else this.shared.set(launch.key, { instance, linger: setTimeout(() => this.retire(instance), lingerMs).unref() });
  }

  /** Stops every server, calls in flight included. */
  async close(): Promise<void> {
    this.isClosed = true;
    const closing = [...this.instances].map(async ({ link, catalog }) => {
      await settlesWithin(link.running ? catalog.settled() : catalog.saving, CATALOG_GRACE_MS);
      await link.close();
    });
    await Promise.all([...closing, this.derived.written]);
    await readyToExit();
  }

  private retire(instance: Instance): void {
    const { launch, link } = instance;
    if (launch.isShared) {
      clearTimeout(this.shared.get(launch.key)?.linger);
      this.shared.delete(launch.key);
    }
    link.retire();
    this.forgetIfGone(instance);
  }

  private stopped(instance: Instance): void {
    const lent = instance.launch.isShared ? this.shared.get(instance.launch.key) : undefined;
    // With its process gone, it has no state left to linger for.
    if (lent?.instance === instance && lent.linger && !instance.link.running) this.retire(instance);
    else this.forgetIfGone(instance);
  }

  private forgetIfGone(instance: Instance): void {
    if (instance.link.isGone && this.instances.delete(instance)) this.instanceGone?.();
  }

  private create(launch: Launch, borrower: Borrower): Instance {
    const owner = JSON.stringify([launch.entry, launch.origin.user]);
    const secrets = this.secrets.get(owner) ?? new Set<string>();
    this.secrets.set(owner, secrets);
    const instance: Instance = new Instance(launch, this.catalogs, this.role, borrower, secrets, {
      admit: () => this.admit?.(launch),
      predecessors: () =>
        [...this.instances].flatMap((each) => (each.launch.entry === launch.entry ? each.link.stopping : [])),
      stopped: () => this.stopped(instance),
    });
    this.instances.add(instance);
    return instance;
  }
}
