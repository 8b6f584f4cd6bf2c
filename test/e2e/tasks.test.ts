import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { describe, expect, onTestFinished, test } from "vitest";
import { connect, startServer, tokenFor } from "../serve/server.ts";
import { ERAS, extensionServer, TASKS } from "../support/extensions.ts";
import { jsonOf, run, startHost, textOf, withMock } from "../support/host.ts";
import { realServer } from "../support/real-servers.ts";
import { FACADE, sandbox } from "../support/sandbox.ts";
import { sharingSandbox } from "../support/sharing.ts";

const RELATED = "io.modelcontextprotocol/related-task";
const ADA = { action: "accept", content: { name: "Ada" } };

function jobs(modern, settings, box = sandbox()) {
  const server = extensionServer(box, { modern });
  box.configure({ jobs: { upstream: server.upstream, ...settings } });
  return { box, server };
}

/** A host with the tasks of its era. */
async function taskHost(box, modern) {
  const capabilities = { elicitation: {}, ...(modern ? TASKS : { tasks: {} }) };
  const host = await startHost(box, { modern, capabilities, answer: () => ADA });
  const get = (taskId) => host.result("tasks/get", { taskId });
  const reaches = (taskId, status) => expect.poll(async () => (await get(taskId)).status).toBe(status);
  return Object.assign(host, {
    get,
    reaches,
    async start(tool, rest) {
      const params = { name: "call", arguments: { tool, ...rest }, ...(!modern && { task: {} }) };
      const created = await host.result("tools/call", params);
      return (modern ? created : created.task).taskId;
    },
    async outcome(taskId) {
      if (!modern) return host.request("tasks/result", { taskId });
      await expect.poll(async () => (await get(taskId)).status).toMatch(/completed|failed/);
      return get(taskId);
    },
  });
}

describe.each(ERAS)("the tasks of a $era server", ({ modern }) => {
  test("a host without tasks, a script and the command line get the plain result", async () => {
    const { box, server } = jobs(modern);
    const host = await startHost(box, { capabilities: { elicitation: {} }, answer: () => ADA });
    const params = { name: "jobs__confirm_delete", _meta: { progressToken: "p" } };
    expect(await host.result("tools/call", params)).toEqual({ content: [{ type: "text", text: '{"name":"Ada"}' }] });
    expect(host.heard("notifications/progress")[0]).toMatchObject({ progressToken: "p", message: "under way" });
    expect(JSON.stringify(host.unasked)).not.toMatch(/task/i);
    await expect(host.call("jobs__protocol_error_job")).rejects.toMatchObject({ code: -32603 });
    expect((await host.call("jobs__failing_job")).isError).toBe(true);

    const polls = server.seen("tasks/get").length;
    expect(textOf(await host.call("jobs__slow_compute"))).toBe("computed");
    expect(server.seen("tasks/get")).toHaveLength(polls);

    await host.call("jobs__release");
    expect(textOf(await host.call("facade__run", { code: 'return (await call("jobs__held")).id' }))).toBe("7");
    const { stdout, stderr } = await run(box, ["call", "jobs__failing_job"]);
    expect(stdout + stderr).toContain("the job failed");
  });

  test("cancelling the call cancels the task, and a crash fails it without a second run", async () => {
    const { box, server } = jobs(modern);
    const host = await startHost(box);
    void host.request("tools/call", { name: "jobs__held" }, "first");
    await expect.poll(() => server.seen("tasks/get").length).toBeGreaterThan(0);
    host.send({ method: "notifications/cancelled", params: { requestId: "first" } });
    await expect.poll(() => server.seen("tasks/cancel")).toHaveLength(1);

    const polls = server.seen("tasks/get").length;
    const second = host.call("jobs__held");
    await expect.poll(() => server.seen("tasks/get").length).toBeGreaterThan(polls);
    process.kill(server.pids()[0], "SIGKILL");
    expect(textOf(await second)).toContain("The outcome is unknown");
    expect(server.pids()).toHaveLength(1);
  });

  test.each(ERAS)("reach a $era host, with select, size limits, questions and cancellation", async (era) => {
    const { box, server } = jobs(modern, { maxResultChars: 1000, idleStopMs: 1000 });
    const host = await taskHost(box, era.modern);
    const [selected, long, unwanted] = [
      await host.start("jobs__held", { select: "id" }),
      await host.start("jobs__held"),
      await host.start("jobs__held"),
    ];
    await expect.poll(() => host.get(unwanted)).toMatchObject({ status: "working", statusMessage: "under way" });
    await host.result("tasks/cancel", { taskId: unwanted });
    await host.reaches(unwanted, "cancelled");
    await expect.poll(() => server.seen("tasks/cancel")).toHaveLength(1);

    const asking = await host.start("jobs__confirm_delete");
    await host.reaches(asking, "input_required");
    if (era.modern) {
      const [key] = Object.keys((await host.get(asking)).inputRequests);
      await host.result("tasks/update", { taskId: asking, inputResponses: { [key]: ADA } });
    }
    expect(textOf((await host.outcome(asking)).result)).toBe('{"name":"Ada"}');
    if (!era.modern) expect(host.heard("elicitation/create")[0]._meta).toEqual({ [RELATED]: { taskId: asking } });

    // Two tasks are polled every 20 ms at most, so this outlasts `idleStopMs`.
    await expect.poll(() => server.seen("tasks/get").length).toBeGreaterThan(130);
    await host.call("jobs__release");
    expect(textOf((await host.outcome(selected)).result)).toBe("7");
    expect(textOf((await host.outcome(long)).result)).toContain("too long to show");
    expect(server.pids()).toHaveLength(1);
    expect((await host.outcome(await host.start("jobs__protocol_error_job"))).error.message).toContain("the job broke");
  });

  test("belong to one window of those that share the server, and end with it", async () => {
    const { box, server } = jobs(modern, { share: "user" }, sharingSandbox().box);
    const [owner, other] = [await taskHost(box, true), await taskHost(box, false)];
    const taskId = await owner.start("jobs__held");
    await expect.poll(() => server.seen("tasks/get").length).toBeGreaterThan(0);
    for (const id of [taskId, server.seen("tasks/get")[0].params.taskId]) {
      for (const method of ["tasks/get", "tasks/result", "tasks/cancel"]) {
        expect((await other.request(method, { taskId: id })).error.code).toBe(-32602);
      }
    }
    expect((await other.result("tasks/list")).tasks).toEqual([]);
    expect(textOf((await other.outcome(await other.start("jobs__confirm_delete"))).result)).toBe('{"name":"Ada"}');
    expect((await owner.get(taskId)).status).toBe("working");
    await owner.close();
    await expect.poll(() => server.seen("tasks/cancel")).toHaveLength(1);
    expect(server.pids()).toHaveLength(1);
    await other.close();
  });
});

test("a modern host that listens is told of a task's end", async () => {
  const host = await taskHost(jobs(true).box, true);
  const taskId = await host.start("jobs__held");
  void host.request("subscriptions/listen", { notifications: { taskIds: [taskId, "unknown"] } });
  await host.call("jobs__release");
  await expect.poll(() => host.heard("notifications/tasks").at(-1)).toMatchObject({ taskId, status: "completed" });
  expect(host.heard("notifications/subscriptions/acknowledged")[0].notifications).toEqual({ taskIds: [taskId] });
});

test("server-everything's research query works for the SDK's client, with a task and without", async () => {
  const box = sandbox();
  box.configure({ everything: { upstream: realServer("everything"), used: ["simulate-research-query"] } });
  const client = new Client({ name: "test", version: "1" }, { capabilities: { elicitation: {} } });
  client.setRequestHandler(ElicitRequestSchema, () => ({ action: "accept", content: { interpretation: "snake" } }));
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args: [FACADE], env: box.env, cwd: box.dir }),
  );
  onTestFinished(() => client.close());
  await client.listTools();
  const params = { name: "everything__simulate-research-query", arguments: { topic: "python", ambiguous: true } };
  const plain = client.callTool(params);
  const steps = [];
  for await (const step of client.experimental.tasks.callToolStream(params)) steps.push(step);
  expect(steps[0].type).toBe("taskCreated");
  for (const result of [steps.at(-1).result, await plain]) expect(textOf(result)).toContain("Report: python (snake)");
});

test("a server can put a question as a task, and ask about no task of another's", async () => {
  const requests = { sampling: { createMessage: {} } };
  const answer = ({ method }) => (method === "tasks/result" ? { model: "m" } : { task: { taskId: "mine" } });
  const { host } = await withMock({ capabilities: { sampling: {}, tasks: { list: {}, requests } }, answer });
  const ask = async (method, params) => textOf(await host.call("mock__ask", { method, params }));
  expect(jsonOf(await host.call("mock__state")).hello.capabilities.tasks).toEqual({ requests });
  expect(await ask("sampling/createMessage", { task: {} })).toContain('"taskId":"mine"');
  expect(await ask("tasks/result", { taskId: "mine" })).toContain('"model":"m"');
  expect(await ask("tasks/result", { taskId: "theirs" })).toContain("-32602");
});

test("under serve a task is its user's, and a gateway in front can follow it over HTTP", async () => {
  const { box, server } = jobs(true, { share: "everyone" });
  const { url } = await startServer(box);
  const as = (token) => connect(url, token, { era: "modern", capabilities: TASKS });
  const token = tokenFor(box, "ada");
  const [ada, bob] = [await as(token), await as(tokenFor(box, "bob"))];
  const { taskId } = await ada.tool("jobs__held");
  await expect(bob.result("tasks/cancel", { taskId })).rejects.toThrow("No task has");
  expect((await (await as(token)).result("tasks/get", { taskId })).status).toBe("working");

  const front = sandbox();
  front.configure({ team: { upstream: { url, headers: { authorization: `Bearer ${token}` } } } });
  const host = await taskHost(front, true);
  const start = () => host.start("team__call", { args: { tool: "jobs__held" } });
  const [kept, unwanted] = [await start(), await start()];
  await host.result("tasks/cancel", { taskId: unwanted });
  await expect.poll(() => server.seen("tasks/cancel")).toHaveLength(1);
  await bob.tool("jobs__release");
  expect(jsonOf((await host.outcome(kept)).result).id).toBe(7);
});
