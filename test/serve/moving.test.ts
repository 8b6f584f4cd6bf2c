import { expect, test } from "vitest";
import { extensionServer, TASKS } from "../support/extensions.ts";
import { sandbox } from "../support/sandbox.ts";
import { connect, ERAS, QUESTION, serveMock, startServer, tokenFor } from "./server.ts";

const TOLD = /\n.*any state that it held is gone/;

test.each(ERAS)("a %s client is told once that a move has cost it the state of a shared server", async (era) => {
  const { as, box } = await serveMock({ settings: { share: "user" } });
  const ana = await as("ana", { era });
  expect(await ana.text("mock__count")).toBe("1");
  ana.url = (await startServer(box)).url;
  expect(await ana.text("mock__count")).toMatch(TOLD);
  expect(await ana.text("mock__count")).toBe("2");
});

test("a modern client is told when it moves back, and two tokens that stay on two replicas are left alone", async () => {
  const { as, box, server } = await serveMock();
  const ana = await as("ana", { era: "modern" });
  const second = await startServer(box);
  expect(await ana.text("mock__count")).toBe("1");
  for (const { url } of [second, server]) {
    ana.url = url;
    expect(await ana.text("mock__count")).toMatch(TOLD);
  }
  const laptop = await connect(second.url, tokenFor(box, "ana"), { era: "modern" });
  await laptop.tool("mock__count");
  for (const client of [ana, laptop, ana, laptop]) expect(await client.text("mock__count")).not.toMatch(TOLD);
});

test("a legacy session is told when it moves back, and is over on every replica once it has ended on one", async () => {
  const { as, box, server } = await serveMock();
  const ana = await as("ana");
  expect(await ana.text("mock__count")).toBe("1");
  const second = await startServer(box);
  ana.url = second.url;
  expect(await ana.text("mock__count")).toMatch(TOLD);
  ana.url = server.url;
  await expect.poll(() => ana.text("mock__count")).toMatch(TOLD);
  await (await ana.http("DELETE")).done;
  ana.url = second.url;
  await expect.poll(async () => (await ana.open("ping")).status).toBe(404);
});

test("an answer that reaches another replica is refused with the cause, and the call goes on where it waits", async () => {
  const { as, box, mock, server } = await serveMock();
  const ana = await as("ana", { era: "modern", capabilities: { elicitation: {} } });
  const { requestState, inputRequests } = await ana.tool("mock__ask", QUESTION);
  const inputResponses = { [Object.keys(inputRequests)[0]]: { action: "decline" } };
  const retry = () =>
    ana.result("tools/call", { name: "mock__ask", arguments: QUESTION, requestState, inputResponses });
  ana.url = (await startServer(box)).url;
  await expect(retry()).rejects.toThrow(/is on another replica.*not run again/);
  ana.url = server.url;
  expect((await retry()).content[0].text).toContain("decline");
  expect(mock.calls()).toHaveLength(1);
});

/** Two replicas, and a client of the first that can start tasks. */
async function withTasks(era, limits = {}) {
  const box = sandbox();
  const mock = extensionServer(box, { modern: true });
  box.configure({ jobs: { upstream: mock.upstream }, $serve: { limits } });
  const [first, second] = await Promise.all([startServer(box), startServer(box)]);
  const options = { era, capabilities: { elicitation: {}, ...(era === "modern" ? TASKS : { tasks: {} }) } };
  const ana = await connect(first.url, tokenFor(box, "ana"), options);
  return {
    box,
    mock,
    first,
    second,
    ana,
    options,
    async start(tool, args = {}) {
      const params = { name: `jobs__${tool}`, arguments: args, ...(era === "legacy" && { task: {} }) };
      const created = await ana.result("tools/call", params);
      return { taskId: (created.task ?? created).taskId };
    },
    async drain() {
      first.child.kill("SIGTERM");
      await expect.poll(() => first.stderr).toContain("finishing");
      ana.url = second.url;
    },
    statusOf: async (task) => (await ana.result("tasks/get", task)).status,
    outcomeOf: async (task) => (await ana.open(era === "legacy" ? "tasks/result" : "tasks/get", task)).done,
  };
}

test.each(ERAS)("a drain finishes %s tasks, and another replica answers for them and cancels them", async (era) => {
  const { box, mock, first, second, ana, options, start, drain, statusOf, outcomeOf } = await withTasks(era);
  const unfetched = await start("slow_compute");
  await expect.poll(() => statusOf(unfetched)).toBe("completed");
  const [slow, held] = [await start("slow_compute", { seconds: 1 }), await start("held")];
  await drain();
  expect([await statusOf(unfetched), await statusOf(held)]).toEqual(["completed", "working"]);
  await expect.poll(() => statusOf(slow)).toBe("completed");
  for (const task of [unfetched, slow]) expect(JSON.stringify(await outcomeOf(task))).toContain("computed");
  const bo = await connect(second.url, tokenFor(box, "bo"), options);
  await expect(bo.result("tasks/get", slow)).rejects.toThrow("No task has");

  expect(first.child.exitCode).toBe(null);
  await ana.result("tasks/cancel", held);
  expect(await first.exited).toEqual([0, null]);
  expect(mock.calls()).toHaveLength(3);
});

test("a task that outlasts the drain ends with the cause", async () => {
  const { first, start, drain, outcomeOf } = await withTasks("modern", { drainMs: 1 });
  const held = await start("held");
  await drain();
  await first.exited;
  expect(JSON.stringify(await outcomeOf(held))).toContain("outcome is unknown");
});
