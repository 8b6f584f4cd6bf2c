import type { ListName } from "../cache/catalog.ts";
import type { Slots } from "../time/slots.ts";
import { now, settlesWithin } from "../time/wait.ts";
import type { Server } from "./server.ts";

/** A server whose list could not be had in time. With no `failure` it is still loading. */
export interface LeftOut {
  server: Server;
  failure: string | undefined;
}

interface Fetch {
  done: Promise<void>;
  askedAt: number;
}

/** A server that failed last time is tried again, but not waited for at length. */
const RETRY_WAIT_MS = 1500;

/** Fetches the catalogs that a session lacks, a few servers at a time. */
export class Gatherer {
  private readonly fetches = new WeakMap<Server, Map<ListName, Fetch>>();

  constructor(private readonly slots: Slots) {}

  /**
   * Waits at most `waitMs` from when each list was first asked for. Fetching goes on after that.
   * `read` gives what the caller needs of a server, where that can be had without reading the whole list.
   */
  async gather(
    servers: readonly Server[],
    list: ListName,
    waitMs: number,
    read: (server: Server) => unknown = (server) => server.list(list),
  ): Promise<LeftOut[]> {
    const missing = servers.filter((server) => {
      server.revalidate();
      return !server.builtIn && !(server.lease?.isFresh(list) && read(server));
    });
    const waits = missing.map(async (server): Promise<LeftOut[]> => {
      const limitMs = server.instance?.catalog.failure ? Math.min(waitMs, RETRY_WAIT_MS) : waitMs;
      const { done, askedAt } = this.fetch(server, list);
      await settlesWithin(done, askedAt + limitMs - now());
      // An expired list still serves.
      return read(server) ? [] : [{ server, failure: server.failure }];
    });
    return (await Promise.all(waits)).flat();
  }

  private fetch(server: Server, list: ListName): Fetch {
    const fetches = this.fetches.get(server) ?? new Map<ListName, Fetch>();
    this.fetches.set(server, fetches);
    const fetch = fetches.get(list) ?? {
      askedAt: now(),
      done: this.slots(() => server.withLease((lease) => lease.fetch(list))).finally(() => fetches.delete(list)),
    };
    fetches.set(list, fetch);
    return fetch;
  }
}
