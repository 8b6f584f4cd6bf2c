import type { TaskTable } from "../../../host/tasks/table.ts";
import { MAX_KEEP_MS, Task } from "../../../host/tasks/task.ts";
import { messageOf } from "../../../text/message.ts";
import type { Caller } from "../../../upstreams/upstream.ts";
import { Cancellation } from "../../../wire/cancellation.ts";
import { INTERNAL_ERROR, RpcError } from "../../../wire/errors.ts";
import { Json } from "../../../wire/json.ts";
import { type Inboxes, REPLICA_GONE } from "./inboxes.ts";
import type { SharedFolder } from "./shared-folder.ts";

/**
 * Lets any replica answer for one window's tasks. The replica that runs a task writes it to a file at every change.
 * Another answers from that file, and sends back answers and cancellations.
 */
export class TaskHandover {
  private readonly saved = new Map<string, Task>();
  private readonly inheritedIds = new Set<string>();
  /** The inherited tasks that still run on their first replica, each with the keys of the questions it has had. */
  private readonly followed = new Map<Task, Set<string>>();
  /** The inherited tasks that have failed here because their replica fell silent. It may only have been paused. */
  private readonly abandonedIds = new Set<string>();

  constructor(
    private readonly folder: SharedFolder,
    private readonly inboxes: Inboxes,
    private readonly address: string,
  ) {}

  isInherited(id: string): boolean {
    return this.inheritedIds.has(id);
  }

  save(task: Task): void {
    if (this.inheritedIds.has(task.id)) return;
    this.saved.set(task.id, task);
    const write = (): void => {
      if (this.saved.has(task.id)) this.folder.write(this.fileOf(task.id), recordOf(task, this.inboxes.replica).bytes);
    };
    task.watchers.add(write);
    write();
  }

  /** Its session no longer has it. An inherited task's file goes only once it has expired, which `read` sees to. */
  forget({ id }: Task): void {
    this.abandonedIds.delete(id);
    if (this.saved.delete(id)) this.folder.remove(this.fileOf(id));
    else if (this.inheritedIds.has(id) && !this.read(id)) this.inheritedIds.delete(id);
  }

  /** Takes what the other replica has sent about a saved task. */
  receive(letter: Json): void {
    const task = this.saved.get(letter.get("id")?.string ?? "");
    const [key, answer] = [letter.get("key")?.string, letter.get("answer")];
    if (key === undefined) task?.cancel(new Error("the host has cancelled the task"));
    else if (answer) task?.questions.get(key)?.resolve(answer);
    else task?.questions.get(key)?.reject(new Error(letter.get("failure")?.string));
  }

  /** Adds the tasks that other replicas have saved for this client. */
  inherit(table: TaskTable, caller: Caller): void {
    for (const id of this.folder.list(this.folder.path("tasks", this.address))) {
      const isAbandoned = this.abandonedIds.has(id);
      const record = (isAbandoned || !(this.inheritedIds.has(id) || this.saved.has(id))) && this.read(id);
      if (!record || (isAbandoned && !outcomeIn(record) && !this.hasLiveReplica(record))) continue;
      this.abandonedIds.delete(id);
      const task = new Task(caller, record, id, Number(record.get("createdAt")?.text));
      this.inheritedIds.add(id);
      this.followed.set(task, new Set());
      table.add(task);
      task.cancellation.listen(() => this.followed.delete(task) && this.sendBack({ id }));
    }
    this.follow();
  }

  /** Takes in what the other replica has written since. */
  follow(): void {
    for (const [task, seen] of this.followed) {
      let record = this.read(task.id);
      const isAlive = this.hasLiveReplica(record);
      // It may have written the outcome just before it stopped.
      if (!isAlive) record = this.read(task.id);
      const outcome = outcomeIn(record);
      if (outcome || !isAlive) {
        this.followed.delete(task);
        if (!outcome) this.abandonedIds.add(task.id);
        task.finish(outcome ?? new RpcError(INTERNAL_ERROR, REPLICA_GONE));
      } else this.followQuestions(task, record?.get("questions") ?? Json.EMPTY, seen);
    }
  }

  /** To be called before the session closes, which must not cancel what runs elsewhere. */
  close(keepsFiles: boolean): void {
    this.followed.clear();
    if (!keepsFiles) for (const task of this.saved.values()) this.forget(task);
    this.saved.clear();
  }

  private hasLiveReplica(record: Json | undefined): boolean {
    return this.inboxes.isOpen(record?.get("replica")?.string ?? "");
  }

  private followQuestions(task: Task, questions: Json, seen: Set<string>): void {
    const drop = (key: string): void => {
      if (task.questions.delete(key)) task.changed();
    };
    for (const [key, { cancellation }] of task.questions) {
      if (questions.get(key)) continue;
      cancellation.cancel(new Error("it has been answered or withdrawn"));
      drop(key);
    }
    for (const [key, question] of questions.members()) {
      if (seen.has(key)) continue;
      seen.add(key);
      const settle = (reply: object): void => {
        this.sendBack({ id: task.id, key, ...reply });
        drop(key);
      };
      task.questions.set(key, {
        method: question.get("method")?.string ?? "",
        params: question.get("params") ?? Json.EMPTY,
        cancellation: new Cancellation(),
        resolve: (answer) => settle({ answer }),
        reject: (reason) => settle({ failure: messageOf(reason) }),
      });
      task.changed();
    }
  }

  private sendBack(fields: Record<string, unknown>): void {
    this.inboxes.broadcast({ to: this.address, task: Json.object(fields) });
  }

  private read(id: string): Json | undefined {
    const record = this.folder.read(this.fileOf(id));
    if (!record || Date.now() < Number(record.get("expiresAt")?.text)) return record;
    this.folder.remove(this.fileOf(id));
    return undefined;
  }

  private fileOf(id: string): string {
    return this.folder.path("tasks", this.address, id);
  }
}

function recordOf({ createdAt, keepMs, outcome, questions }: Task, replica: string): Json {
  const asked = [...questions].map(([key, { method, params }]) => [key, Json.object({ method, params })]);
  return Json.object({
    createdAt,
    ttl: keepMs,
    replica,
    expiresAt: Date.now() + (outcome ? keepMs : MAX_KEEP_MS),
    questions: Json.object(Object.fromEntries(asked)),
    result: outcome instanceof Json ? outcome : undefined,
    error: outcome instanceof RpcError ? outcome.body : undefined,
    cancelled: outcome === "cancelled" || undefined,
  });
}

function outcomeIn(record: Json | undefined): Task["outcome"] {
  const error = record?.get("error");
  if (error) return RpcError.from(error);
  return record?.get("cancelled") ? "cancelled" : record?.get("result");
}
