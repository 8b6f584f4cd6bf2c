import { ConfigError } from "../config/error.ts";
import { Cancellation } from "../wire/cancellation.ts";
import { messageOf } from "../wire/errors.ts";
import { now, seconds } from "../wire/wait.ts";
import { type Caller, CredentialError, NotRunError, SessionLostError, type Upstream } from "./upstream.ts";

export interface Lifecycle {
  open(cancellation: Cancellation, lost: () => void): Promise<Upstream>;
  /** A new connection is up, and the requests that waited for it are about to be sent. */
  opened(upstream: Upstream): void;
  /** How long a connection that has served the host may sit idle; undefined is for ever. */
  idleStopMs(): number | undefined;
}

interface Connection {
  ready: Promise<Upstream>;
  upstream?: Upstream;
  cancellation: Cancellation;
  users: number;
  /** Whether it has done more than fetch a catalog, and so may hold state. */
  served: boolean;
  /** Background work doesn't move this, or a server that keeps announcing changes would never be idle. */
  idleSince: number | undefined;
}

/** Long enough for the call that follows a search, short enough that a search leaves no crowd of processes. */
const CATALOG_LINGER_MS = 12_000;
const FREE_ATTEMPTS = 3;
const FIRST_BACK_OFF_MS = 1000;
const MAX_BACK_OFF_MS = 30_000;

/** One server's place in the pool: connects when first needed, once however many race, and again after a loss. */
export class LazyUpstream {
  /** Why the last start failed, until one succeeds. */
  failure: string | undefined;
  private current: Connection | undefined;
  /** Includes replaced connections that still finish their calls, or are being stopped. */
  private readonly live = new Set<Connection>();
  private idleTimer: NodeJS.Timeout | undefined;
  private failedStarts = 0;
  private retryAt = 0;
  private idledOut = false;
  private closed = false;

  constructor(private readonly lifecycle: Lifecycle) {}

  get running(): Upstream | undefined {
    return this.current?.upstream;
  }

  get starting(): boolean {
    return this.current !== undefined && !this.current.upstream;
  }

  /** Runs `work` on the connection, which stays up meanwhile. */
  async use<T>(caller: Caller, work: (upstream: Upstream) => Promise<T>, mayRenew = true): Promise<T> {
    const connection = this.current ?? this.start();
    connection.users++;
    if (!caller.background) {
      connection.served = true;
      connection.idleSince = undefined;
    }
    clearTimeout(this.idleTimer);
    try {
      return await work(connection.upstream ?? (await connection.ready));
    } catch (error) {
      if (!(error instanceof SessionLostError && mayRenew)) throw error;
      this.forget(connection);
      return this.use(caller, work, false);
    } finally {
      if (--connection.users === 0) this.rest(connection);
    }
  }

  /** True once after an idle stop, for the result that has to say so. */
  takeIdledOut(): boolean {
    const { idledOut } = this;
    this.idledOut = false;
    return idledOut;
  }

  /** To be called when the answer of `idleStopMs` has changed. */
  reconsiderIdle(): void {
    clearTimeout(this.idleTimer);
    if (this.current?.users === 0) this.rest(this.current);
  }

  /** The next use connects anew, with no back-off. Calls in flight finish on the old connection. */
  replace(): void {
    const { current } = this;
    this.current = undefined;
    this.failedStarts = this.retryAt = 0;
    if (current?.users === 0) void this.stop(current);
  }

  /** Stops everything now, calls in flight included. The next use connects anew. */
  async stopAll(): Promise<void> {
    this.replace();
    clearTimeout(this.idleTimer);
    await Promise.all([...this.live].map((connection) => this.stop(connection)));
  }

  close(): Promise<void> {
    this.closed = true;
    return this.stopAll();
  }

  private start(): Connection {
    if (this.closed) throw new NotRunError("the gateway is shutting down");
    const waitMs = this.retryAt - now();
    if (waitMs > 0) {
      throw new NotRunError(`${this.failure}\nIt keeps failing, and is not tried again for ${seconds(waitMs + 50)}.`);
    }
    const cancellation = new Cancellation();
    const ready = this.lifecycle
      .open(cancellation, () => {
        this.forget(connection);
        if (connection.users === 0) void this.stop(connection);
      })
      .then(
        (upstream) => this.started(connection, upstream),
        (error) => this.failed(connection, error),
      );
    const connection: Connection = { ready, cancellation, users: 0, served: false, idleSince: undefined };
    this.live.add(connection);
    this.current = connection;
    return connection;
  }

  private started(connection: Connection, upstream: Upstream): Upstream {
    connection.upstream = upstream;
    this.failure = undefined;
    this.failedStarts = 0;
    if (this.current === connection) this.lifecycle.opened(upstream);
    return upstream;
  }

  private failed(connection: Connection, error: unknown): never {
    this.forget(connection);
    const failure = `could not start: ${messageOf(error)}`;
    if (!connection.cancellation.reason) {
      this.failure = failure;
      const userMayMend = error instanceof CredentialError || error instanceof ConfigError;
      if (!userMayMend && ++this.failedStarts >= FREE_ATTEMPTS) {
        const backOffMs = FIRST_BACK_OFF_MS * 2 ** (this.failedStarts - FREE_ATTEMPTS);
        this.retryAt = now() + Math.min(backOffMs, MAX_BACK_OFF_MS);
      }
    }
    throw new NotRunError(failure, { cause: error });
  }

  private forget(connection: Connection): void {
    if (this.current === connection) this.current = undefined;
  }

  /** The connection's last user has left. */
  private rest(connection: Connection): void {
    if (this.current !== connection) {
      void this.stop(connection);
      return;
    }
    const idleMs = this.lifecycle.idleStopMs();
    const stopMs = connection.served ? idleMs : Math.min(idleMs ?? CATALOG_LINGER_MS, CATALOG_LINGER_MS);
    if (stopMs === undefined) return;
    connection.idleSince ??= now();
    this.idleTimer = setTimeout(
      () => {
        this.idledOut ||= connection.served && this.current === connection;
        void this.stop(connection);
      },
      Math.max(0, connection.idleSince + stopMs - now()),
    ).unref();
  }

  private async stop(connection: Connection): Promise<void> {
    this.forget(connection);
    connection.cancellation.cancel(new Error("it was stopped"));
    // A start that failed has told its callers why, and has left nothing to stop.
    const upstream = await connection.ready.catch(() => undefined);
    await upstream?.close();
    this.live.delete(connection);
  }
}
