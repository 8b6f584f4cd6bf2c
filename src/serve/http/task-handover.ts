import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { replaceFile } from "../../disk/replace.ts";
import type { TaskTable } from "../../host/tasks/table.ts";
import { Task } from "../../host/tasks/task.ts";
import { messageOf } from "../../text/message.ts";
import type { Caller } from "../../upstreams/upstream.ts";
import { INTERNAL_ERROR, RpcError } from "../../wire/errors.ts";
import { Json } from "../../wire/json.ts";

const TASK_LOST =
  "The replica that ran this task has stopped. The outcome is unknown: the call may have run, and was not sent again.";

/**
 * Passes one window's tasks from a replica that is stopping to the one that its client goes on with. The first writes
 * each task to `ID.json` at every change. The second answers from that file, and cancels by making `ID.cancel`.
 */
export class TaskHandover {
  private readonly saved = new Set<Task>();
  private readonly inheritedIds = new Set<string>();
  /** The inherited tasks that still run on their first replica. */
  private readonly followed = new Set<Task>();

  constructor(
    private readonly folder: string,
    private readonly warn: (message: string) => void,
  ) {}

  isInherited(id: string): boolean {
    return this.inheritedIds.has(id);
  }

  /** `stopsAt` is the time by which this replica will be gone. */
  save(tasks: Task[], stopsAt: number): void {
    for (const task of tasks) {
      if (this.saved.has(task) || this.followed.has(task)) continue;
      this.saved.add(task);
      const write = (): void => this.write(`${task.id}.json`, recordOf(task, stopsAt).bytes);
      task.watchers.add(write);
      write();
    }
  }

  inherit(table: TaskTable, caller: Caller): void {
    for (const name of existsSync(this.folder) ? readdirSync(this.folder) : []) {
      const id = /^(.+)\.json$/.exec(name)?.[1];
      if (!id || this.inheritedIds.has(id) || table.all.some((task) => task.id === id)) continue;
      const record = this.read(id);
      if (!record) continue;
      const task = new Task(caller, record, id, Number(record.get("createdAt")?.text));
      this.inheritedIds.add(id);
      this.followed.add(task);
      table.add(task);
      task.cancellation.listen(() => this.followed.delete(task) && this.write(`${id}.cancel`, ""));
    }
    this.follow();
  }

  /** Takes in what the other replica has written since. */
  follow(): void {
    for (const task of this.saved) {
      if (!task.outcome && existsSync(join(this.folder, `${task.id}.cancel`)))
        task.cancel(new Error("the host has cancelled the task"));
    }
    for (const task of this.followed) {
      const outcome = outcomeIn(this.read(task.id));
      if (!outcome) continue;
      this.followed.delete(task);
      task.finish(outcome);
    }
  }

  /** To be called before the session closes, which must not cancel what runs elsewhere. */
  stopFollowing(): void {
    this.followed.clear();
  }

  private read(id: string): Json | undefined {
    const file = join(this.folder, `${id}.json`);
    const record = existsSync(file) ? Json.fromText(readFileSync(file, "utf8")) : undefined;
    if (Date.now() < Number(record?.get("expiresAt")?.text)) return record;
    rmSync(file, { force: true });
    return undefined;
  }

  private write(name: string, data: string | Buffer): void {
    try {
      replaceFile(join(this.folder, name), data, { mode: 0o600, durable: false });
    } catch (error) {
      this.warn(`a task could not be handed to another replica: ${messageOf(error)}`);
    }
  }
}

function recordOf({ createdAt, keepMs, outcome }: Task, stopsAt: number): Json {
  return Json.object({
    createdAt,
    ttl: keepMs,
    stopsAt,
    expiresAt: stopsAt + keepMs,
    result: outcome instanceof Json ? outcome : undefined,
    error: outcome instanceof RpcError ? outcome.body : undefined,
    cancelled: outcome === "cancelled" || undefined,
  });
}

function outcomeIn(record: Json | undefined): Task["outcome"] {
  const error = record?.get("error");
  if (error) return RpcError.from(error);
  if (record?.get("cancelled")) return "cancelled";
  const mayStillRun = Date.now() < Number(record?.get("stopsAt")?.text);
  return record?.get("result") ?? (mayStillRun ? undefined : new RpcError(INTERNAL_ERROR, TASK_LOST));
}
