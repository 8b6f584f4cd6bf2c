import type { Caller } from "../../upstreams/upstream.ts";
import type { Cancellation } from "../../wire/cancellation.ts";
import { Json } from "../../wire/json.ts";
import type { IncomingRequest } from "../../wire/peer.ts";
import type { HostClient } from "../client.ts";
import { callLegacy, serveLegacy } from "./legacy.ts";
import { callModern, detailsOf, requireTasks, serveModern } from "./modern.ts";
import { type TableWatcher, TaskTable } from "./table.ts";

/** What `serve` adds to a session's tasks. */
export interface TaskHooks extends TableWatcher {
  /** Adds the tasks that began in another process. It is called before each request about tasks. */
  inherit(table: TaskTable, caller: Caller): void;
}

/** One session's tasks, in the dialect of each request's era. */
export class HostTasks {
  readonly table: TaskTable;
  readonly requireDeclared: (params: Json) => void = requireTasks;

  constructor(
    private readonly client: HostClient,
    hooks?: TaskHooks,
  ) {
    this.table = new TaskTable(hooks);
  }

  /** Answers a `tasks/` method, or a call that may become a task. `work` makes the call. */
  serve(
    request: IncomingRequest,
    caller: Caller,
    work: (caller: Caller) => Json | Promise<Json>,
  ): Json | Promise<Json> {
    const { table } = this;
    if (request.method !== "tools/call") {
      return caller.isModern ? serveModern(table, request) : serveLegacy(table, request, caller);
    }
    if (caller.isModern) return callModern(table, caller, work);
    return callLegacy(table, this.client, request.params.get("task") ?? Json.EMPTY, caller, work);
  }

  /** Reports the changes of the tasks that a `subscriptions/listen` names, while it lasts. Returns those that exist. */
  watch(wanted: Json, cancellation: Cancellation, report: (details: Json) => void): string[] {
    const ids = wanted.get("taskIds")?.items() ?? [];
    const tasks = new Set(ids.flatMap((id) => this.table.find(id.string) ?? []));
    for (const task of tasks) {
      const watcher = (): void => report(detailsOf(task));
      task.watchers.add(watcher);
      // It may have changed before the host began to listen.
      const first = setImmediate(watcher);
      cancellation.listen(() => {
        clearImmediate(first);
        task.watchers.delete(watcher);
      });
    }
    return Array.from(tasks, ({ id }) => id);
  }
}
