import { isErrorResult } from "../../gateway/results.ts";
import type { Caller } from "../../upstreams/upstream.ts";
import { INVALID_PARAMS, METHOD_NOT_FOUND, RpcError } from "../../wire/errors.ts";
import { Json } from "../../wire/json.ts";
import type { IncomingRequest } from "../../wire/peer.ts";
import { withRelatedTask } from "../../wire/protocol.ts";
import type { HostClient } from "../client.ts";
import type { TaskTable } from "./table.ts";
import { type Question, Task } from "./task.ts";

/** The questions that have gone to the host. */
const sent = new WeakSet<Question>();

/** In revision 2025-11-25 the host decides, so it gets a task whatever the server does. */
export function callLegacy(
  tasks: TaskTable,
  client: HostClient,
  wanted: Json,
  caller: Caller,
  work: (caller: Caller) => Json | Promise<Json>,
): Json {
  tasks.makeRoom();
  const task = new Task(caller, wanted);
  const handle = Json.object({ task: stateOf(task) });
  tasks.add(task);
  task.watchers.add(() => client.tell("notifications/tasks/status", stateOf(task)));
  // The handle goes out before any news of the task.
  setImmediate(() => task.outcome ?? task.run(work));
  return handle;
}

export function serveLegacy(tasks: TaskTable, request: IncomingRequest, caller: Caller): Json | Promise<Json> {
  const { method, params } = request;
  switch (method) {
    case "tasks/list":
      if (params.get("cursor")?.string) throw new RpcError(INVALID_PARAMS, "Tasks are listed in one page.");
      return Json.object({ tasks: Json.array(tasks.all.map(stateOf)) });
    case "tasks/get":
      return stateOf(tasks.named(params));
    case "tasks/result":
      return resultOf(tasks.named(params), caller);
    case "tasks/cancel":
      return cancel(tasks.named(params));
    default:
      throw new RpcError(METHOD_NOT_FOUND, `Method not found: ${method}`);
  }
}

function cancel(task: Task): Json {
  if (task.outcome) throw new RpcError(INVALID_PARAMS, "The task is over, and cannot be cancelled.");
  task.cancel(new Error("the host has cancelled the task"));
  return stateOf(task);
}

/** Waits for the end. The task's questions travel with this request, since over HTTP no other stream may be open. */
async function resultOf(task: Task, caller: Caller): Promise<Json> {
  await task.until(() => {
    if (task.outcome || caller.cancellation.reason) return true;
    for (const question of task.questions.values()) {
      if (sent.has(question)) continue;
      sent.add(question);
      caller
        .ask(question.method, withRelatedTask(question.params, task.id), question.cancellation)
        .then((answer) => question.resolve(withRelatedTask(answer, undefined)), question.reject);
    }
    return false;
  }, caller.cancellation);
  if (task.outcome instanceof Json) return withRelatedTask(task.outcome, task.id);
  throw task.outcome instanceof RpcError ? task.outcome : new RpcError(INVALID_PARAMS, "The task was cancelled.");
}

function stateOf(task: Task): Json {
  const { fields, ttlMs, pollMs } = task.describe();
  const hasFailed = task.outcome instanceof Json && isErrorResult(task.outcome);
  return Json.object({ ...fields, ...(hasFailed && { status: "failed" }), ttl: ttlMs, pollInterval: pollMs });
}
