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
  /** By task id, the token that started it. A user may use one window with several. */
  private readonly taskGrants = new Map<string, Grant>();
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

  /** Cancels what a revoked token has started, and what no connection's end would stop. */
  cancelRevoked(): void {
    if (this.taskGrants.size === 0) return;
    const open = new Map(this.session.openTasks.map((task) => [task.id, task]));
    for (const [id, grant] of this.taskGrants) {
      if (!open.has(id)) this.taskGrants.delete(id);
      else if (grant.isRevoked()) open.get(id)?.cancel(new Error("its token was revoked"));
    }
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

  /** The first reply that names a task is the one to the request that started it. */
  protected noteTasks({ grant }: Exchange, reply: Json | undefined): void {
    if (!reply || this.user.openTasks === 0) return;
    for (const each of reply.kind === "array" ? reply.items() : [reply]) {
      const result = each.get("result");
      const id = (result?.get("task") ?? result)?.get("taskId")?.string;
      if (id && !this.taskGrants.has(id)) this.taskGrants.set(id, grant);
    }
  }

  /** Counts requests as open, or with a negative count, as done. */
  protected count(requests: number): void {
    this.working += requests;
    this.user.openRequests += requests;
  }

  /** `request` is the very `Json` that was read as a request's id, so equal ids of two clients stay apart. */
  protected abstract send(message: Json, request: Json | undefined): void;
}
