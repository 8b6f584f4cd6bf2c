import { Deadline } from "../../time/deadline.ts";
import { INTERNAL_ERROR, INVALID_PARAMS, RpcError } from "../../wire/errors.ts";
import type { Json } from "../../wire/json.ts";
import { MAX_KEEP_MS, type Task } from "./task.ts";

const MAX_TASKS = 1000;

export interface TableWatcher {
  added(task: Task): void;
  dropped(task: Task): void;
}

/** The tasks of one session. No other session can name them. */
export class TaskTable {
  private readonly held = new Map<string, { task: Task; expiry?: Deadline }>();

  constructor(private readonly watcher?: TableWatcher) {}

  get all(): Task[] {
    return Array.from(this.held.values(), ({ task }) => task);
  }

  /** To be called before a call starts that may become a task. The oldest finished one gives way. */
  makeRoom(): void {
    if (this.held.size < MAX_TASKS) return;
    const finished = this.all.find(({ outcome }) => outcome);
    if (!finished) throw new RpcError(INTERNAL_ERROR, `${MAX_TASKS} tasks are open already, so nothing was run.`);
    this.drop(finished, "it has expired");
  }

  /** It takes the place of any task with its id. */
  add(task: Task): void {
    task.detach();
    this.held.get(task.id)?.expiry?.clear();
    this.held.set(task.id, { task });
    this.keep(task);
    this.watcher?.added(task);
    void task.until(() => task.outcome).then(() => this.keep(task));
  }

  find(id: string | undefined): Task | undefined {
    const task = this.held.get(id ?? "")?.task;
    if (task) this.keep(task);
    return task;
  }

  /** The task that a request is about. */
  named(params: Json): Task {
    const task = this.find(params.get("taskId")?.string);
    if (task) return task;
    throw new RpcError(
      INVALID_PARAMS,
      'No task has this "taskId". It may have expired, or be from an earlier session.',
    );
  }

  close(): void {
    for (const task of this.all) this.drop(task, "the host has gone");
  }

  private keep(task: Task): void {
    const entry = this.held.get(task.id);
    if (!entry) return;
    entry.expiry?.clear();
    const ms = task.outcome ? task.keepMs : MAX_KEEP_MS;
    entry.expiry = new Deadline(ms, () => this.drop(task, "it has expired")).unref();
  }

  private drop(task: Task, why: string): void {
    this.held.get(task.id)?.expiry?.clear();
    this.held.delete(task.id);
    task.cancel(new Error(why));
    this.watcher?.dropped(task);
  }
}
