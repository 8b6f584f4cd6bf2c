import { expect, test } from "vitest";
import { ServerTask } from "../../src/upstreams/client/tasks.ts";
import { Cancellation } from "../../src/wire/cancellation.ts";
import { RpcError } from "../../src/wire/errors.ts";
import { Json } from "../../src/wire/json.ts";

const RESULT = { content: [{ type: "text", text: "done" }] };
const DROPPED = new Error("socket hang up");
const modern = (status) => ({ resultType: "task", taskId: "t", status, pollIntervalMs: 0 });
const legacy = (status) => ({ task: { taskId: "t", status, pollInterval: 0 } });

/** Each method gets its answers in turn, and then the last one for ever. */
async function follow(handle, answers) {
  const send = async (method) => {
    const answer = answers[method].length > 1 ? answers[method].shift() : answers[method][0];
    if (answer instanceof Error) throw answer;
    return Json.of(answer);
  };
  const call = { cancellation: new Cancellation(), caller: { notify() {} } };
  const task = new ServerTask({ send, cancel() {}, callTimeoutMs: 10 }, call, Json.of(handle), undefined);
  return (await task.follow()).value;
}

test.each([
  ["working", DROPPED],
  ["working", new RpcError(-32603, "the database is busy")],
  ["completed", DROPPED],
])("a task that is %s keeps its result when polls fail with %s", async (status, error) => {
  const polls = [error, error, { status: "completed", result: RESULT }];
  expect(await follow(modern(status), { "tasks/get": polls })).toMatchObject(RESULT);
});

test("a legacy task's result is fetched again if it is lost on the way, but not for ever", async () => {
  const polls = { "tasks/get": [{ status: "completed" }] };
  expect(await follow(legacy("working"), { ...polls, "tasks/result": [DROPPED, RESULT] })).toMatchObject(RESULT);
  await expect(follow(legacy("working"), { ...polls, "tasks/result": [DROPPED] })).rejects.toThrow("hang up");
});

test("a task is given up once the server does not know it, or after five failed polls", async () => {
  const done = { status: "completed", result: RESULT };
  for (const failures of [[new RpcError(-32602, "no such task")], Array(5).fill(DROPPED)])
    await expect(follow(modern("working"), { "tasks/get": [...failures, done] })).rejects.toThrow("not be followed");
});
