import { CatalogStore } from "../cache/catalog-store.ts";
import { DerivedFiles } from "../cache/derived.ts";
import { readyToExit } from "../time/exit.ts";
import { slots } from "../time/slots.ts";
import { settlesWithin } from "../time/wait.ts";
import type { Launch } from "../upstreams/launch.ts";
import { NotRunError } from "../upstreams/upstream.ts";
import type { Borrower } from "./borrower.ts";
import { Instance } from "./instance.ts";

/** A catalog that is almost in is worth this wait, or the next start would have to fetch it again. */
const CATALOG_GRACE_MS = 300;

/** All that the sessions of one process have in common: the running servers, and the caches. */
export class Pool {
  readonly catalogs = new CatalogStore();
  readonly derived = new DerivedFiles();
  /** For the starts that only fetch a catalog. */
  readonly fetchSlots = slots(6, 1000);
  /** Includes those that have lost their last borrower, and still finish calls or are being stopped. */
  private readonly instances = new Set<Instance>();
  /** All that each entry has had, since a server may still print a secret that has been replaced. */
  private readonly secrets = new Map<string, Set<string>>();
  private isClosed = false;

  /** The instance for a launch: a new one, unless the launch is shared and another session has it already. */
  borrow(launch: Launch, borrower: Borrower): Instance {
    if (this.isClosed) throw new NotRunError("it is no longer being served");
    const isEqual = (each: Instance): boolean => each.launch.key === launch.key && each.borrowers.size > 0;
    const instance = (launch.isShared && [...this.instances].find(isEqual)) || this.create(launch, borrower);
    instance.add(borrower);
    return instance;
  }

  /** An instance that nobody borrows any more is stopped once its calls have finished. */
  giveBack(instance: Instance, borrower: Borrower): void {
    instance.remove(borrower);
    if (instance.borrowers.size > 0) return;
    instance.link.retire();
    if (instance.link.isGone) this.instances.delete(instance);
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

  private create(launch: Launch, borrower: Borrower): Instance {
    const owner = JSON.stringify([launch.entry, launch.origin.user]);
    const secrets = this.secrets.get(owner) ?? new Set<string>();
    this.secrets.set(owner, secrets);
    const instance: Instance = new Instance(launch, this.catalogs, borrower, secrets, {
      predecessors: () =>
        [...this.instances].flatMap((each) => (each.launch.entry === launch.entry ? each.link.stopping : [])),
      stopped: () => instance.link.isGone && this.instances.delete(instance),
    });
    this.instances.add(instance);
    return instance;
  }
}
