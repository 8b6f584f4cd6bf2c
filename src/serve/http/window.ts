import type { TracedCall } from "../../gateway/gateway.ts";
import { Session } from "../../host/session.ts";
import type { Pool } from "../../pool/pool.ts";
import { now } from "../../time/wait.ts";
import { Backpressure } from "../../wire/backpressure.ts";
import type { Json } from "../../wire/json.ts";
import type { AuditLog } from "./audit.ts";
import type { Grant } from "./auth/grant.ts";
import type { Exchange } from "./exchange.ts";
import type { Scope, ServedConfig } from "./served-config.ts";
import type { User } from "./user.ts";

/** What all windows of the process have in common. */
export interface Shared {
  pool: Pool;
  config: ServedConfig;
  audit: AuditLog;
}

/** One `Session` over HTTP: a legacy client's own, or the one that a user's modern requests share. */
export abstract class Window {
  readonly session: Session;
  readonly owner: string;
  /** Requests that are being worked on, whether or not their client still listens. */
  working = 0;
  protected readonly user: User;
  private readonly scope: Scope;
  private grant: Grant;
  private usedAt: number = now();
  private exchanges = 0;

  constructor(
    private readonly shared: Shared,
    { user, scope, grant, owner }: Exchange,
  ) {
    const { pool, config, audit } = shared;
    this.user = user;
    this.scope = scope;
    this.grant = grant;
    this.owner = owner;
    this.session = new Session({
      pool,
      origin: user.origin,
      // Each response bounds its own backlog, so the session as a whole is never backed up.
      outlet: { backpressure: new Backpressure(), send: (message, request) => void this.send(message, request) },
      config: config.select(scope),
      checkConfig: config.check,
      single: scope.server !== undefined,
      countTasks: (change) => {
        user.openTasks += change;
      },
    });
    this.session.gateway.tracers.add((call: TracedCall) => audit.record(grant.user, scope.profile, call));
    user.sessions++;
  }

  /** Whether it has been left, or the token that used it last has been revoked. */
  isOver(idleMs: number): boolean {
    if (this.exchanges > 0) return false;
    return (this.working === 0 && !this.session.hasTasks && now() - this.usedAt > idleMs) || this.grant.isRevoked();
  }

  configChanged(): void {
    this.session.configure(this.shared.config.select(this.scope));
  }

  close(): Promise<void> {
    this.user.sessions--;
    return this.session.close();
  }

  /** Keeps the window open for as long as the exchange is. */
  protected hold(exchange: Exchange, closed?: () => void): void {
    this.grant = exchange.grant;
    this.exchanges++;
    exchange.closed = () => {
      this.exchanges--;
      this.usedAt = now();
      closed?.();
    };
  }

  /** Counts requests as open, or with a negative count, as done. */
  protected count(requests: number): void {
    this.working += requests;
    this.user.openRequests += requests;
  }

  /** `request` is the very `Json` that was read as a request's id, so equal ids of two clients stay apart. */
  protected abstract send(message: Json, request: Json | undefined): void;
}
