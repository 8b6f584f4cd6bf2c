import { ConfigError } from "../config/error.ts";
import { messageOf } from "../text/message.ts";
import { BackOff } from "../time/back-off.ts";
import { now, seconds } from "../time/wait.ts";
import { type Caller, CredentialError, NotRunError, SessionLostError, type Upstream } from "../upstreams/upstream.ts";
import { Cancellation } from "../wire/cancellation.ts";

export interface Lifecycle {
  open(cancellation: Cancellation, lost: (cause: Error) => void): Promise<Upstream>;
  /** A new connection is up, and the requests that waited for it are about to be sent. */
  opened(): void;
  /** A connection has ended by itself. */
  lost(): void;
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
  replaced?: boolean;
  stopped?: Promise<void>;
  /** Background work doesn't move this, or a server that keeps announcing changes would never be idle. */
  idleSince: number | undefined;
}

/** Long enough for the call that follows a search, short enough that a search leaves no crowd of processes. */
const CATALOG_LINGER_MS = 12_000;

/** One server's place in the pool: connects when first needed, once however many race, and again after a loss. */
export class LazyUpstream {
  /** Why it failed, until it starts again. */
  failure: string | undefined;
  private current: Connection | undefined;
  /** Includes replaced connections that still finish their calls, or are being stopped. */
  private readonly live = new Set<Connection>();
  private idleTimer: NodeJS.Timeout | undefined;
  private readonly backOff = new BackOff();
  private lastServedAt = Number.NEGATIVE_INFINITY;
  private serving = 0;
  private idledOut = false;
  private closed = false;

  constructor(private readonly lifecycle: Lifecycle) {}

  get running(): Upstream | undefined {
    return this.current?.upstream;
  }

  get starting(): boolean {
    return this.current !== undefined && !this.current.upstream;
  }

  /** Whether the connection is of a config that no longer holds. */
  wasReplaced(upstream: Upstream): boolean {
    return [...this.live].some((connection) => connection.upstream === upstream && connection.replaced);
  }

  /** Whether it has worked on a request of the host's within the last `ms`. */
  wasBusyWithin(ms: number): boolean {
    return this.serving > 0 || now() - this.lastServedAt < ms;
  }

  /** Runs `work` on the connection, which stays up meanwhile. */
  async use<T>(caller: Caller, work: (upstream: Upstream) => Promise<T>, mayRenew = true): Promise<T> {
    const connection = this.current ?? this.start();
    const forHost = !caller.background;
    connection.users++;
    if (forHost) {
      this.serving++;
      connection.served = true;
      connection.idleSince = undefined;
    }
    clearTimeout(this.idleTimer);
    try {
      const result = await work(connection.upstream ?? (await connection.ready));
      if (forHost) this.backOff.reset();
      return result;
    } catch (error) {
      if (!(error instanceof SessionLostError && mayRenew)) throw error;
      this.forget(connection);
      return this.use(caller, work, false);
    } finally {
      if (forHost && --this.serving === 0) this.lastServedAt = now();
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
    this.failure = undefined;
    this.backOff.reset();
    if (!current) return;
    current.replaced = true;
    // A catalog fetch is not waited for: it may hang, and the new connection's would queue behind it.
    if (current.users === 0 || !current.served) void this.stop(current);
  }

  /** Stops everything now, calls in flight included. The next use connects anew. */
  async stopAll(): Promise<void> {
    this.replace();
    clearTimeout(this.idleTimer);
    await Promise.all([...this.live].map((connection) => this.stop(connection)));
  }

  /** No more uses, but calls in flight finish. */
  retire(): void {
    this.closed = true;
    this.replace();
  }

  close(): Promise<void> {
    this.closed = true;
    return this.stopAll();
  }

  private start(): Connection {
    if (this.closed) throw new NotRunError("it is no longer being served");
    const { waitMs } = this.backOff;
    if (waitMs > 0) {
      throw new NotRunError(`${this.failure}\nIt keeps failing, and is not tried again for ${seconds(waitMs + 50)}.`);
    }
    const cancellation = new Cancellation();
    const open = async (): Promise<Upstream> => {
      if (cancellation.reason) throw cancellation.reason;
      return this.lifecycle.open(cancellation, (cause) => this.lost(connection, cause));
    };
    // A process that is still being stopped may hold the port or lock that the new one needs.
    const stopping = [...this.live].flatMap(({ stopped }) => stopped ?? []);
    const ready = (stopping.length > 0 ? Promise.all(stopping).then(open) : open()).then(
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
    if (this.current === connection) {
      this.failure = undefined;
      this.lifecycle.opened();
    }
    return upstream;
  }

  private failed(connection: Connection, error: unknown): never {
    const failure = `could not start: ${messageOf(error)}`;
    // One that was stopped or replaced says nothing about the server as it is now.
    if (this.current === connection) {
      this.current = undefined;
      this.failure = failure;
      const userMayMend = error instanceof CredentialError || error instanceof ConfigError;
      if (!userMayMend) this.backOff.failed("start");
    }
    throw new NotRunError(failure, { cause: error });
  }

  private lost(connection: Connection, cause: Error): void {
    if (this.current !== connection) return;
    this.failure = cause.message;
    this.backOff.failed("crash");
    void this.stop(connection);
    this.lifecycle.lost();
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

  private stop(connection: Connection): Promise<void> {
    this.forget(connection);
    connection.cancellation.cancel(new Error("it was stopped"));
    connection.stopped ??= connection.ready
      .then(
        (upstream) => upstream.close(),
        // A start that failed has told its callers why, and has left nothing to stop.
        () => {},
      )
      .finally(() => this.live.delete(connection));
    return connection.stopped;
  }
}
