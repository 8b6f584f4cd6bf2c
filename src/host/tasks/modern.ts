import type { Caller } from "../../upstreams/upstream.ts";
import { METHOD_NOT_FOUND, MISSING_CAPABILITY, RpcError } from "../../wire/errors.ts";
import { Json } from "../../wire/json.ts";
import type { IncomingRequest } from "../../wire/peer.ts";
import { declaresTasks, EXTENSIONS } from "../../wire/protocol.ts";
import type { TaskTable } from "./table.ts";
import { Task } from "./task.ts";

/** In the extension the server decides, so a call becomes a task for the host only once it is one upstream. */
export async function callModern(
  tasks: TaskTable,
  caller: Caller,
  work: (caller: Caller) => Json | Promise<Json>,
): Promise<Json> {
  tasks.makeRoom();
  const task = new Task(caller, Json.EMPTY);
  void task.run(work);
  await task.until(() => task.outcome || task.isServerTask);
  if (task.outcome instanceof Json) return task.outcome;
  if (task.outcome) throw task.outcome;
  tasks.add(task);
  return handleOf(task).with({ resultType: "task" });
}

export function serveModern(tasks: TaskTable, { method, params }: IncomingRequest): Json {
  if (!["tasks/get", "tasks/update", "tasks/cancel"].includes(method)) {
    throw new RpcError(METHOD_NOT_FOUND, `Method not found: ${method}`);
  }
  requireTasks(params);
  const task = tasks.named(params);
  if (method === "tasks/get") return detailsOf(task);
  if (method === "tasks/cancel") task.cancel(new Error("the host has cancelled the task"));
  else
    for (const [key, answer] of params.get("inputResponses")?.members() ?? []) task.questions.get(key)?.resolve(answer);
  return Json.EMPTY;
}

export function requireTasks(params: Json): void {
  if (declaresTasks(params)) return;
  const data = { requiredCapabilities: { extensions: { [EXTENSIONS.tasks]: {} } } };
  throw new RpcError(MISSING_CAPABILITY, `The request must declare the extension ${EXTENSIONS.tasks}.`).with({ data });
}

export function detailsOf(task: Task): Json {
  const { outcome, questions } = task;
  if (outcome instanceof Json) return handleOf(task).with({ result: outcome.with({ resultType: "complete" }) });
  if (outcome instanceof RpcError) return handleOf(task).with({ error: outcome.body });
  if (outcome || questions.size === 0) return handleOf(task);
  const requests = [...questions].map(([key, { method, params }]) => [key, Json.object({ method, params })]);
  return handleOf(task).with({ inputRequests: Json.object(Object.fromEntries(requests)) });
}

function handleOf(task: Task): Json {
  const { fields, ttlMs, pollMs } = task.describe();
  return Json.object({ ...fields, ttlMs, pollIntervalMs: pollMs });
}
