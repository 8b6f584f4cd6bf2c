import type { ServerSettings } from "../config/types.ts";
import type { Offer } from "../upstreams/launch.ts";
import type { Backpressure } from "../wire/backpressure.ts";
import type { Json } from "../wire/json.ts";
import type { ListKind } from "../wire/protocol.ts";

/** The host of one session, as it can be reached between calls. It is the `session` of that session's callers. */
export interface Client extends Offer {
  readonly logLevel: string | undefined;
  readonly backpressure: Backpressure;
  /** The host's last answer to `roots/list`, while that holds. */
  readonly knownRoots: Json | undefined;
  roots(): Promise<Json>;
  notify(method: string, params: Json): void;
}

/** What an instance needs of each session that uses it. */
export interface Borrower {
  readonly client: Client;
  /** The URIs that the session subscribes to. They outlast the server's processes. */
  readonly subscriptions: ReadonlySet<string>;
  settings(): ServerSettings;
  listChanged(kind: ListKind): void;
  resourceUpdated(params: Json): void;
  warn(problem: string): void;
}
