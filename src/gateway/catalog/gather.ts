import pLimit, { type LimitFunction } from "p-limit";
import type { ListName } from "../../cache/catalog.ts";
import { now, settlesWithin } from "../../time/wait.ts";
import type { Server } from "../server.ts";

/** A server whose list could not be had in time. With no `failure` it is still loading. */
export interface Absence {
  server: Server;
  failure: string | undefined;
}

interface Fetch {
  done: Promise<void>;
  askedAt: number;
}

const AT_ONCE = 6;
const SLOT_MS = 1000;
/** A server that failed last time is tried again, but not waited for at length. */
const RETRY_WAIT_MS = 1500;

/** Fetches the catalogs that are missing, a few servers at a time. */
export class Gatherer {
  private limit: LimitFunction | undefined;
  private readonly fetches = new WeakMap<Server, Map<ListName, Fetch>>();

  /** Waits at most `waitMs` from when each list was first asked for. Fetching goes on after that. */
  async gather(servers: readonly Server[], list: ListName, waitMs: number): Promise<Absence[]> {
    const missing = servers.filter((server) => !server.catalog.isFresh(list));
    const absences = missing.map(async (server): Promise<Absence | undefined> => {
      const patienceMs = server.catalog.failure ? Math.min(waitMs, RETRY_WAIT_MS) : waitMs;
      const { done, askedAt } = this.fetch(server, list);
      await settlesWithin(done, askedAt + patienceMs - now());
      // An expired list still serves.
      return server.catalog.list(list) ? undefined : { server, failure: server.failure };
    });
    return (await Promise.all(absences)).filter((absence) => absence !== undefined);
  }

  private fetch(server: Server, list: ListName): Fetch {
    const fetches = this.fetches.get(server) ?? new Map<ListName, Fetch>();
    this.fetches.set(server, fetches);
    const fetch = fetches.get(list) ?? {
      askedAt: now(),
      done: this.load(server, list).finally(() => fetches.delete(list)),
    };
    fetches.set(list, fetch);
    return fetch;
  }

  private async load(server: Server, list: ListName): Promise<void> {
    this.limit ??= pLimit(AT_ONCE);
    let loading: Promise<void> | undefined;
    await this.limit(() => {
      if (!server.catalog.isFresh(list)) loading = server.catalog.load(list);
      // A slow server gives up its slot, so that it doesn't hold up the others.
      return loading && settlesWithin(loading, SLOT_MS);
    });
    await loading;
  }
}
