import type { TracedCall } from "../../gateway/gateway.ts";
import type { Server } from "../../gateway/server.ts";
import { Session } from "../../host/session.ts";
import type { Task } from "../../host/tasks/task.ts";
import type { Pool } from "../../pool/pool.ts";
import { digestOf } from "../../text/digest.ts";
import { now } from "../../time/wait.ts";
import { Backpressure } from "../../wire/backpressure.ts";
import type { Json } from "../../wire/json.ts";
import type { AuditLog } from "./audit.ts";
import type { Grant } from "./auth/grant.ts";
import type { Exchange } from "./exchange.ts";
import type { Inboxes, Letter } from "./replicas/inboxes.ts";
import type { SharedFolder } from "./replicas/shared-folder.ts";
import { TaskHandover } from "./replicas/task-handover.ts";
import type { Scope, ServedConfig } from "./served-config.ts";
import type { User } from "./user.ts";

/** What all windows of the process have in common. */
export interface Shared {
  pool: Pool;
  config: ServedConfig;
  audit: AuditLog;
  folder: SharedFolder;
  inboxes: Inboxes;
  isDraining: boolean;
}

/** The same for the windows that serve one client on several replicas. `key` tells them from the owner's others. */
export function addressOf(owner: string, key: string): string {
  return digestOf([owner, key]);
}

/** One `Session` over HTTP: a legacy client's own, or the one that a user's modern requests share. */
export abstract class Window {
  readonly session: Session;
  readonly owner: string;
  readonly address: string;
  protected readonly user: User;
  /** By token id, the tokens that have used it. */
  protected readonly grants = new Map<string, Grant>();
  private readonly scope: Scope;
  private handover: TaskHandover | undefined;
  /** By task id, the token that started it. */
  private readonly taskGrants = new Map<string, Grant>();
  /** Requests that are being worked on, whether or not their client still listens. */
  private working = 0;
  private usedAt: number = now();
  private exchanges = 0;

  constructor(
    protected readonly shared: Shared,
    { user, scope, grant, owner }: Exchange,
    key: string,
  ) {
    const { pool, config, audit } = shared;
    this.user = user;
    this.scope = scope;
    this.grants.set(grant.tokenId, grant);
    this.owner = owner;
    this.address = addressOf(owner, key);
    this.session = new Session({
      pool,
      origin: user.origin,
      // Each response bounds its own backlog, so the session as a whole is never backed up.
      outlet: { backpressure: new Backpressure(), send: (message, request) => void this.send(message, request) },
      config: config.select(scope),
      checkConfig: config.check,
      single: scope.server !== undefined,
      taskHooks: {
        added: (task) => {
          user.openTasks++;
          void task.until(() => task.outcome).then(() => user.openTasks--);
          this.taskHandover().save(task);
        },
        dropped: (task) => this.taskHandover().forget(task),
        inherit: (table, caller) => this.taskHandover().inherit(table, caller),
      },
      overLimit: (request) => {
        const exchange = this.exchangeOf(request);
        if (exchange) exchange.isOverLimit = true;
      },
    });
    this.session.gateway.tracers.add((call: TracedCall) => audit.record(grant.user, scope.profile, call));
    user.sessions++;
  }

  /** Whether a drain has to wait for it. */
  get isBusy(): boolean {
    const runsHere = ({ id, outcome }: Task): boolean => !outcome && !this.handover?.isInherited(id);
    return this.working > 0 || this.session.awaitsAnswer || this.session.heldTasks.some(runsHere);
  }

  /** Whether it has been left, or every token that has used it has been revoked. */
  isOver(idleMs: number): boolean {
    if (this.exchanges > 0) return false;
    if (!this.isBusy && this.session.heldTasks.length === 0 && now() - this.usedAt > idleMs) return true;
    return [...this.grants.values()].every((grant) => grant.isRevoked());
  }

  /** To be called about once a second. Cancels what a revoked token has started, and no connection's end would stop. */
  tend(): void {
    this.handover?.follow();
    for (const [id, { expiresAt }] of this.grants)
      if (this.grants.size > 1 && Date.now() > expiresAt) this.grants.delete(id);
    if (this.taskGrants.size === 0) return;
    const tasks = new Map(this.session.heldTasks.map((task) => [task.id, task]));
    for (const [id, grant] of this.taskGrants) {
      const task = tasks.get(id);
      if (!task || task.outcome) this.taskGrants.delete(id);
      else if (grant.isRevoked()) task.cancel(new Error("its token was revoked"));
    }
  }

  /** Has the next result of each server, or of those named, say that the state it had in an earlier window is gone. */
  protected noteLostState(hasMoved: boolean, names?: string[]): void {
    for (const server of this.session.gateway.upstreams) {
      if (server.config.share === "everyone" || (names && !names.includes(server.name))) continue;
      if (hasMoved) server.lostState.ending = "ran on another replica, or before this one started,";
      else if (!this.runsForOtherWindow(server)) server.lostState.ending = "was stopped while it was not in use,";
    }
  }

  receive(letter: Letter): void {
    if (letter.task) this.handover?.receive(letter.task);
    else this.receiveMessage(letter);
  }

  configChanged(): void {
    this.session.configure(this.shared.config.select(this.scope));
  }

  close(): Promise<void> {
    this.user.sessions--;
    this.handover?.close(this.shared.isDraining);
    return this.session.close();
  }

  /** Keeps the window open for as long as the exchange is. */
  protected hold(exchange: Exchange, closed?: () => void): void {
    this.grants.set(exchange.grant.tokenId, exchange.grant);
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
      if (id && !this.taskGrants.has(id) && !this.handover?.isInherited(id)) this.taskGrants.set(id, grant);
    }
  }

  /** Counts requests as open, or with a negative count, as done. */
  protected count(requests: number): void {
    this.working += requests;
    this.user.openRequests += requests;
  }

  /** Takes a message that its client has sent to another replica. */
  protected abstract receiveMessage(letter: Letter): void;

  /** The exchange that carries this request and no other. */
  protected abstract exchangeOf(request: Json): Exchange | undefined;

  /** `request` is the very `Json` that was read as a request's id, so equal ids of two clients stay apart. */
  protected abstract send(message: Json, request: Json | undefined): void;

  private taskHandover(): TaskHandover {
    this.handover ??= new TaskHandover(this.shared.folder, this.shared.inboxes, this.address);
    return this.handover;
  }

  private runsForOtherWindow({ config, lease }: Server): boolean {
    const instances = config.share ? [...this.shared.pool.instances] : [];
    return instances.some(({ launch, link }) => launch.key === lease?.launch.key && link.running);
  }
}
