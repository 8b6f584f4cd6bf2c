import { ConfigError } from "../config/error.ts";
import { messageOf } from "../text/message.ts";
import { BackOff } from "../time/back-off.ts";
import { Deadline } from "../time/deadline.ts";
import { now, seconds } from "../time/wait.ts";
import { CredentialError, NotRunError, SessionLostError, type Upstream } from "../upstreams/upstream.ts";
import { Cancellation } from "../wire/cancellation.ts";

export interface Lifecycle {
  /** Throws if no new connection may be made now. */
  admit(): void;
  open(cancellation: Cancellation, lost: (cause: Error) => void): Promise<Upstream>;
  /** A new connection is up, and the requests that waited for it are about to be sent. */
  opened(): void;
  /** A connection has ended by itself. */
  lost(): void;
  /** A connection has been stopped, and is gone. */
  stopped(): void;
  /** The stops that a new connection waits for. */
  predecessors(): Promise<void>[];
  /** How long a connection that has served the host may sit idle; undefined is for ever. */
  idleStopMs(): number | undefined;
}

/** One process of a server, or one session with it. Whatever state the server keeps lasts this long. */
export interface Run {
  id: string;
  /** Why it is over, in words that follow the server's name. */
  ending?: string;
  ready: Promise<Upstream>;
  upstream?: Upstream;
  cancellation: Cancellation;
  users: number;
  /** Whether it has done more than fetch a catalog, and so may hold state. */
  served: boolean;
  stopped?: Promise<void>;
  /** Background work doesn't move this, or a server that keeps announcing changes would never be idle. */
  idleSince: number | undefined;
}

export type Work<Result> = (upstream: Upstream, run: Run) => Promise<Result>;

/** Long enough for the call that follows a search, short enough that a search leaves no crowd of processes. */
const CATALOG_LINGER_MS = 12_000;

/** Connects to one server when first needed, once however many race, and again after a loss. */
export class LazyUpstream {
  /** Why it failed, until it starts again. */
  failure: string | undefined;
  private current: Run | undefined;
  /** Includes replaced connections that still finish their calls, or are being stopped. */
  private readonly live = new Set<Run>();
  private idleTimer: Deadline | undefined;
  private readonly backOff = new BackOff();
  private lastServedAt = Number.NEGATIVE_INFINITY;
  private serving = 0;
  private closed = false;

  constructor(private readonly lifecycle: Lifecycle) {}

  get running(): Upstream | undefined {
    return this.current?.upstream;
  }

  get starting(): boolean {
    return this.current !== undefined && !this.current.upstream;
  }

  get isGone(): boolean {
    return this.closed && this.live.size === 0;
  }

  get stopping(): Promise<void>[] {
    return [...this.live].flatMap(({ stopped }) => stopped ?? []);
  }

  /** Whether it has worked on a request of the host's within the last `ms`. */
  wasBusyWithin(ms: number): boolean {
    return this.serving > 0 || now() - this.lastServedAt < ms;
  }

  /** Runs `work` on the connection, which stays up meanwhile. Only work `forHost` keeps it up afterwards. */
  async use<T>(forHost: boolean, work: Work<T>, mayRenew = true): Promise<T> {
    const run = this.current ?? this.start();
    run.users++;
    if (forHost) {
      this.serving++;
      run.served = true;
      run.idleSince = undefined;
    }
    this.idleTimer?.clear();
    try {
      const result = await work(run.upstream ?? (await run.ready), run);
      if (forHost) this.backOff.reset();
      return result;
    } catch (error) {
      if (!(error instanceof SessionLostError && mayRenew)) throw error;
      run.ending ??= error.ending;
      this.forget(run);
      return this.use(forHost, work, false);
    } finally {
      if (forHost && --this.serving === 0) this.lastServedAt = now();
      if (--run.users === 0) this.stopWhenIdle(run);
    }
  }

  /** To be called when the answer of `idleStopMs` has changed. */
  reconsiderIdle(): void {
    this.idleTimer?.clear();
    if (this.current?.users === 0) this.stopWhenIdle(this.current);
  }

  /** The next use connects anew, with no back-off. Calls in flight finish on the old connection. */
  replace(ending: string): void {
    const { current } = this;
    this.current = undefined;
    this.failure = undefined;
    this.backOff.reset();
    this.idleTimer?.clear();
    if (!current) return;
    current.ending = ending;
    // A catalog fetch is not waited for: it may hang, and the new connection's would queue behind it.
    if (current.users === 0 || !current.served) void this.stop(current);
  }

  /** Stops everything now, calls in flight included. The next use connects anew. */
  async stopAll(ending = "was stopped"): Promise<void> {
    this.replace(ending);
    await Promise.all([...this.live].map((run) => this.stop(run)));
  }

  /** No more uses, but calls in flight finish. */
  retire(): void {
    this.closed = true;
    this.replace("had its config, secret or login changed");
  }

  close(): Promise<void> {
    this.closed = true;
    return this.stopAll();
  }

  private start(): Run {
    if (this.closed) throw new NotRunError("it is no longer being served");
    const { waitMs } = this.backOff;
    if (waitMs > 0) {
      throw new NotRunError(`${this.failure}\nIt keeps failing, and is not tried again for ${seconds(waitMs + 50)}.`);
    }
    this.lifecycle.admit();
    const cancellation = new Cancellation();
    const open = async (): Promise<Upstream> => {
      if (cancellation.reason) throw cancellation.reason;
      return this.lifecycle.open(cancellation, (cause) => this.lost(run, cause));
    };
    // A process that is still being stopped may hold the port or lock that the new one needs.
    const stopping = this.lifecycle.predecessors();
    const ready = (stopping.length > 0 ? Promise.all(stopping).then(open) : open()).then(
      (upstream) => this.started(run, upstream),
      (error) => this.failed(run, error),
    );
    const run: Run = {
      id: Math.random().toString(36),
      ready,
      cancellation,
      users: 0,
      served: false,
      idleSince: undefined,
    };
    this.live.add(run);
    this.current = run;
    return run;
  }

  private started(run: Run, upstream: Upstream): Upstream {
    run.upstream = upstream;
    if (this.current === run) {
      this.failure = undefined;
      this.lifecycle.opened();
    }
    return upstream;
  }

  private failed(run: Run, error: unknown): never {
    const failure = `could not start: ${messageOf(error)}`;
    // One that was stopped or replaced says nothing about the server as it is now.
    if (this.current === run) {
      this.current = undefined;
      this.failure = failure;
      const userMayMend = error instanceof CredentialError || error instanceof ConfigError;
      if (!userMayMend) this.backOff.failed("start");
    }
    throw new NotRunError(failure, { cause: error });
  }

  private lost(run: Run, cause: Error): void {
    if (this.current !== run) return;
    this.failure = cause.message;
    run.ending = "ended unexpectedly";
    this.backOff.failed("crash");
    void this.stop(run);
    this.lifecycle.lost();
  }

  private forget(run: Run): void {
    if (this.current === run) this.current = undefined;
  }

  /** The connection's last user has left. */
  private stopWhenIdle(run: Run): void {
    if (this.current !== run) {
      void this.stop(run);
      return;
    }
    const idleMs = this.lifecycle.idleStopMs();
    const stopMs = run.served ? idleMs : Math.min(idleMs ?? CATALOG_LINGER_MS, CATALOG_LINGER_MS);
    if (stopMs === undefined) return;
    run.idleSince ??= now();
    this.idleTimer = new Deadline(run.idleSince + stopMs - now(), () => {
      run.ending ??= "was idle";
      void this.stop(run);
    }).unref();
  }

  private stop(run: Run): Promise<void> {
    this.forget(run);
    run.cancellation.cancel(new Error("it was stopped"));
    run.stopped ??= run.ready
      .then(
        (upstream) => upstream.close(),
        // A start that failed has told its callers why, and has left nothing to stop.
        () => {},
      )
      .finally(() => this.live.delete(run) && this.lifecycle.stopped());
    return run.stopped;
  }
}
