import { messageOf } from "../../text/message.ts";
import type { Caller } from "../../upstreams/upstream.ts";
import { Cancellation } from "../../wire/cancellation.ts";
import { INTERNAL_ERROR, RpcError } from "../../wire/errors.ts";
import { Json } from "../../wire/json.ts";
import { TASK_NEWS } from "../../wire/protocol.ts";
import { requireCapability } from "../client.ts";

export interface Question {
  method: string;
  params: Json;
  cancellation: Cancellation;
  resolve(answer: Json): void;
  reject(reason: unknown): void;
}

/** A finished task is kept this long after the host last asked about it, unless the host wants longer. */
const KEEP_MS = 60 * 60 * 1000;
/** An open task that the host has not asked about for this long is cancelled. */
export const MAX_KEEP_MS: number = 24 * KEEP_MS;
const MIN_POLL_MS = 50;
const MAX_POLL_MS = 2000;

/** A call that goes on after the host's request has been answered with a handle. The server's own id never leaves. */
export class Task {
  readonly cancellation = new Cancellation();
  /** What the call is made with. Until `detach`, its questions and news go to the host's request. */
  readonly caller: Caller;
  readonly questions = new Map<string, Question>();
  /** Called at each change. */
  readonly watchers = new Set<() => void>();
  readonly keepMs: number;
  outcome: Json | RpcError | "cancelled" | undefined;
  /** Whether the server has made a task of the call. */
  isServerTask = false;
  private isDetached = false;
  private readonly unlink: () => void;
  private updatedAt: number;
  private message: string | undefined;
  private lastKey = 0;

  constructor(
    private readonly request: Caller,
    wanted: Json,
    readonly id: string = crypto.randomUUID(),
    readonly createdAt: number = Date.now(),
  ) {
    this.updatedAt = createdAt;
    this.keepMs = Math.min(Math.max(Math.ceil(Number(wanted.get("ttl")?.text)) || 0, KEEP_MS), MAX_KEEP_MS);
    this.unlink = request.cancellation.listen((reason) => this.cancellation.cancel(reason));
    const isParked = (): boolean => this.isDetached || Boolean(request.isParked);
    this.caller = Object.create(request, {
      ...Object.getOwnPropertyDescriptors({
        task: wanted,
        cancellation: this.cancellation,
        notify: this.notify.bind(this),
        ask: this.ask.bind(this),
      }),
      isParked: { get: isParked },
    });
  }

  get status(): string {
    const { outcome } = this;
    if (!outcome) return this.questions.size > 0 ? "input_required" : "working";
    return outcome instanceof Json ? "completed" : outcome === "cancelled" ? outcome : "failed";
  }

  /** What both dialects say of a task, with the two durations that they name differently. */
  describe(): { fields: Record<string, unknown>; ttlMs: number; pollMs: number } {
    const ageMs = Math.max(0, Date.now() - this.createdAt);
    return {
      fields: {
        taskId: this.id,
        status: this.status,
        statusMessage: this.message,
        createdAt: new Date(this.createdAt).toISOString(),
        lastUpdatedAt: new Date(this.updatedAt).toISOString(),
      },
      ttlMs: ageMs + this.keepMs,
      // The gateway answers polls itself, and a short call must not wait long for the next one.
      pollMs: Math.min(Math.max(Math.round(ageMs / 4), MIN_POLL_MS), MAX_POLL_MS),
    };
  }

  async run(work: (caller: Caller) => Json | Promise<Json>): Promise<void> {
    try {
      this.finish(await work(this.caller));
    } catch (error) {
      this.finish(error instanceof RpcError ? error : new RpcError(INTERNAL_ERROR, messageOf(error)));
    }
  }

  detach(): void {
    this.isDetached = true;
    this.unlink();
  }

  cancel(reason: Error): void {
    if (this.outcome) return;
    this.finish("cancelled");
    this.cancellation.cancel(reason);
  }

  /** Resolves once `isReached` holds, or the waiting is cancelled. */
  until(isReached: () => unknown, cancellation?: Cancellation): Promise<void> {
    return new Promise((resolve) => {
      const check = (): void => {
        if (!isReached() && !cancellation?.reason) return;
        this.watchers.delete(check);
        resolve();
      };
      this.watchers.add(check);
      cancellation?.listen(check);
      check();
    });
  }

  finish(outcome: Task["outcome"]): void {
    if (this.outcome) return;
    this.outcome = outcome;
    this.message = outcome instanceof RpcError ? outcome.message : undefined;
    for (const { cancellation } of this.questions.values()) cancellation.cancel(new Error("its task is over"));
    this.changed();
  }

  private notify(method: string, params: Json): void {
    if (this.outcome) return;
    if (!params.get(TASK_NEWS)) {
      this.request.notify(method, params);
      return;
    }
    const message = params.get("message")?.string;
    if (this.isServerTask && message === this.message) return;
    this.isServerTask = true;
    this.message = message;
    this.changed();
  }

  private async ask(method: string, params: Json, withdrawal: Cancellation): Promise<Json> {
    const { request } = this;
    const needsNoUser = (method === "roots/list" || method.startsWith("tasks/")) && !request.isModern;
    if (needsNoUser || !(this.isDetached || this.isServerTask)) return request.ask(method, params, withdrawal);
    requireCapability(request.capabilities, method, params);
    if (this.outcome) throw new Error("its task is over");
    const key = `question-${++this.lastKey}`;
    const cancellation = new Cancellation();
    const answer = new Promise<Json>((resolve, reject) => {
      this.questions.set(key, { method, params, cancellation, resolve, reject });
      cancellation.listen(reject);
    });
    const unlisten = withdrawal.listen((reason) => cancellation.cancel(reason));
    this.changed();
    return answer.finally(() => {
      unlisten();
      this.questions.delete(key);
      if (!this.outcome) this.changed();
    });
  }

  changed(): void {
    this.updatedAt = Date.now();
    for (const watcher of [...this.watchers]) watcher();
  }
}
