import { expect, test } from "vitest";
import { ServerTask } from "../../src/upstreams/client/tasks.ts";
import { SessionLostError } from "../../src/upstreams/upstream.ts";
import { Cancellation } from "../../src/wire/cancellation.ts";
import { RpcError } from "../../src/wire/errors.ts";
import { Json } from "../../src/wire/json.ts";

const RESULT = { content: [{ type: "text", text: "done" }] };
const DROPPED = new Error("socket hang up");
const SILENT = Symbol("no answer");
const TIME_OUT = Symbol("the call times out");
const modern = (status) => ({ resultType: "task", taskId: "t", status, pollIntervalMs: 0 });
const legacy = (status) => ({ task: { taskId: "t", status, pollInterval: 0 } });

/** Each method gets its answers in turn, and then the last one for ever. */
async function follow(handle, answers) {
  const call = { cancellation: new Cancellation(), caller: { notify() {} } };
  const send = async (method) => {
    const answer = answers[method].length > 1 ? answers[method].shift() : answers[method][0];
    if (answer === TIME_OUT) call.cancellation.cancel(new Error("timed out"));
    if (call.cancellation.reason || answer instanceof Error) throw call.cancellation.reason ?? answer;
    return answer === SILENT ? new Promise(() => {}) : Json.of(answer);
  };
  const task = new ServerTask({ send, cancel() {}, callTimeoutMs: 10 }, call, Json.of(handle), undefined);
  return (await task.follow()).value;
}

test.each([
  ["working", DROPPED],
  ["working", new RpcError(-32603, "the database is busy")],
  ["working", SILENT],
  ["completed", DROPPED],
])("a task that is %s keeps its result when polls fail with %s", async (status, error) => {
  const polls = [...Array(20).fill(error), { status: "completed", result: RESULT }];
  expect(await follow(modern(status), { "tasks/get": polls })).toMatchObject(RESULT);
});

test("a legacy task's result is fetched again if it is lost on the way, until the call times out", async () => {
  const fetching = (...results) =>
    follow(legacy("working"), { "tasks/get": [{ status: "completed" }], "tasks/result": results });
  expect(await fetching(...Array(20).fill(DROPPED), SILENT, RESULT)).toMatchObject(RESULT);
  await expect(fetching(DROPPED, TIME_OUT)).rejects.toThrow(/timed out.*hang up/s);
});

test("a task is given up once the server has forgotten it, or the call times out", async () => {
  const done = { status: "completed", result: RESULT };
  for (const end of [new RpcError(-32602, "no such task"), new SessionLostError("no such session"), TIME_OUT])
    await expect(follow(modern("working"), { "tasks/get": [DROPPED, end, done] })).rejects.toThrow("not be followed");
});
