import { readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { extensionServer, TASKS } from "../support/extensions.ts";
import { sandbox } from "../support/sandbox.ts";
import { connect, ERAS, QUESTION, serveMock, startServer, tokenFor } from "./server.ts";

const FULL_DISK = join(import.meta.dirname, "../support/full-disk.cjs");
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

test("what a moved session passes to other replicas counts towards its user's rate", async () => {
  const { as, box } = await serveMock({ config: { $serve: { limits: { callsPerSecond: 5 } } } });
  const ana = await as("ana");
  const answers = Array.from({ length: 500 }, (_, id) => ({ jsonrpc: "2.0", id, result: {} }));
  expect((await ana.http("POST", {}, answers)).status).toBe(202);
  ana.url = (await startServer(box)).url;
  expect((await ana.http("POST", {}, answers)).status).toBe(429);
});

test("a legacy session keeps its subscriptions and log level when it moves, and is told to list again", async () => {
  const resources = ["kept", "dropped"].map((name) => ({ name, uri: `test://${name}` }));
  const { as, box, mock } = await serveMock({ options: { resources } });
  const ana = await as("ana");
  for (const { uri } of resources) await ana.result("resources/subscribe", { uri });
  await ana.result("resources/unsubscribe", { uri: "test://dropped" });
  await ana.result("logging/setLevel", { level: "error" });
  ana.url = (await startServer(box)).url;
  const news = await ana.http("GET");
  await expect.poll(() => news.text).toContain("tools/list_changed");
  const subscribed = () => mock.seen("resources/subscribe").map(({ params }) => params.uri);
  await expect.poll(() => new Set(subscribed().slice(2))).toEqual(new Set(["test://kept"]));
  const log = async (level) => {
    const call = await ana.start("mock__notify", { method: "notifications/message", params: { level } });
    await call.done;
    return call.messages.length - 1;
  };
  expect([await log("info"), await log("error")]).toEqual([0, 1]);
});

test("an answer that reaches another replica is passed on once, or refused with the cause if its own has died", async () => {
  const { as, box, mock, server } = await serveMock();
  const inboxes = join(box.home, "serve/inboxes");
  const [inbox] = readdirSync(inboxes);
  const ana = await as("ana", { era: "modern", capabilities: { elicitation: {} } });
  const [first, second] = [await ana.tool("mock__ask", QUESTION), await ana.tool("mock__ask", QUESTION)];
  const retry = ({ requestState, inputRequests }) => {
    const inputResponses = { [Object.keys(inputRequests)[0]]: { action: "decline" } };
    return ana.result("tools/call", { name: "mock__ask", arguments: QUESTION, requestState, inputResponses });
  };
  ana.url = (await startServer(box)).url;
  expect((await retry(first)).content[0].text).toContain("decline");
  await expect(retry(first)).rejects.toThrow("unknown, used or expired");

  server.child.kill("SIGKILL");
  await server.exited;
  // This spares the test the wait until the dead replica's inbox expires.
  writeFileSync(join(inboxes, inbox, ".open-until"), "0");
  await expect(retry(second)).rejects.toThrow(/stopped with its replica.*not run again/);
  expect(mock.calls()).toHaveLength(2);
});

async function drainTo(server, client, next) {
  server.child.kill("SIGTERM");
  await expect.poll(() => server.stderr).toContain("finishing");
  client.url = next.url;
}

test("a modern call gets its answers through another replica while its own is stopping", async () => {
  const { as, box, mock, server } = await serveMock();
  const ana = await as("ana", { era: "modern", capabilities: { elicitation: {} } });
  const { requestState, inputRequests } = await ana.tool("mock__ask", QUESTION);
  await drainTo(server, ana, await startServer(box));
  const inputResponses = { [Object.keys(inputRequests)[0]]: { action: "decline" } };
  const retry = (more) => ana.result("tools/call", { name: "mock__ask", arguments: QUESTION, ...more });
  const askedAgain = await retry({ requestState });
  const answered = { requestState: askedAgain.requestState, inputResponses };
  expect((await retry(answered)).content[0].text).toContain("decline");
  expect(await server.exited).toEqual([0, null]);
  await expect(retry(answered)).rejects.toThrow("not run again");
  expect(mock.calls()).toHaveLength(1);
});

test("a legacy session's answers and cancellations reach a stopping replica, and answer no other question", async () => {
  const { as, box, server } = await serveMock();
  const ana = await as("ana", { capabilities: { elicitation: {} } });
  const ask = async () => {
    const call = await ana.start("mock__ask", QUESTION);
    await expect.poll(() => call.messages.length).toBe(1);
    return call;
  };
  const before = await ask();
  const hanging = await ana.post({ id: "hang", method: "tools/call", params: { name: "mock__hang" } });
  await drainTo(server, ana, await startServer(box));
  const after = await ask();
  await ana.post({ id: before.messages[0].id, result: { action: "accept" } });
  expect((await before.done).result.content[0].text).toContain("accept");
  await ana.post({ id: after.messages[0].id, result: { action: "decline" } });
  expect((await after.done).result.content[0].text).toContain("decline");
  await ana.post({ method: "notifications/cancelled", params: { requestId: "hang" } });
  expect(await hanging.done).toBeUndefined();
});

/** Options for `startServer`, and the means to fill the disk of all servers that have them. */
function fillableDisk(box) {
  const flag = join(box.dir, "disk-is-full");
  const env = { FULL_DISK: flag, NODE_OPTIONS: `--require ${JSON.stringify(FULL_DISK)}` };
  return { env, fill: () => writeFileSync(flag, ""), free: () => rmSync(flag) };
}

/** Two replicas, and a client of the first that can start tasks. */
async function withTasks(era, limits = {}) {
  const box = sandbox();
  const mock = extensionServer(box, { modern: true });
  box.configure({ jobs: { upstream: mock.upstream }, $serve: { limits } });
  const disk = fillableDisk(box);
  const [first, second] = await Promise.all([startServer(box, disk), startServer(box, disk)]);
  const options = { era, capabilities: { elicitation: {}, ...(era === "modern" ? TASKS : { tasks: {} }) } };
  const ana = await connect(first.url, tokenFor(box, "ana"), options);
  return {
    box,
    disk,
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
    drain: () => drainTo(first, ana, second),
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

test.each(ERAS)("a %s task's question is answered through another replica during a drain", async (era) => {
  const { first, ana, start, drain, statusOf, outcomeOf } = await withTasks(era);
  const task = await start("confirm_delete");
  await drain();
  await expect.poll(() => statusOf(task)).toBe("input_required");
  const answer = { action: "accept", content: { name: "the draft" } };
  if (era === "modern") {
    const [key] = Object.keys((await ana.result("tasks/get", task)).inputRequests);
    await ana.result("tasks/update", { ...task, inputResponses: { [key]: answer } });
  } else {
    const waiting = await ana.open("tasks/result", task);
    await expect.poll(() => waiting.messages.length).toBe(1);
    await ana.post({ id: waiting.messages[0].id, result: answer });
  }
  await first.exited;
  expect(JSON.stringify(await outcomeOf(task))).toContain("the draft");
});

test("a task can be fetched on any replica, and its file goes with its session", async () => {
  const { box, first, second, ana, start, outcomeOf } = await withTasks("legacy");
  const task = await start("slow_compute");
  ana.url = second.url;
  expect(JSON.stringify(await outcomeOf(task))).toContain("computed");
  ana.url = first.url;
  await (await ana.http("DELETE")).done;
  expect(readdirSync(join(box.home, "serve/tasks"), { recursive: true }).join()).not.toContain(task.taskId);
});

test("a task that outlasts the drain ends with the cause", async () => {
  const { first, start, drain, outcomeOf } = await withTasks("modern", { drainMs: 1 });
  const held = await start("held");
  await drain();
  await first.exited;
  expect(JSON.stringify(await outcomeOf(held))).toContain("outcome is unknown");
});

test("a session that ends on another replica takes its tasks and files with it", async () => {
  const { box, first, second, ana, start } = await withTasks("legacy");
  await start("held");
  const folder = join(box.home, "serve");
  const paths = () => readdirSync(folder, { recursive: true }).map((name) => join(folder, name));
  expect(paths().filter((path) => statSync(path, { throwIfNoEntry: false })?.mode & 0o077)).toEqual([]);
  ana.url = second.url;
  await ana.result("ping");
  await (await ana.http("DELETE")).done;
  ana.url = first.url.replace("/mcp", "/metrics");
  const metrics = async () => {
    const reply = await ana.http("GET");
    await reply.done;
    return reply.text;
  };
  await expect.poll(metrics).toMatch(/^mcp_facade_open_tasks 0$/m);
  expect(paths().filter((path) => /tasks.|\.replica$/.test(path.slice(folder.length)))).toEqual([]);
});

test("the tasks of a replica that was taken for dead are fetched and cancelled once it is back", async () => {
  const { box, first, second, ana, start, statusOf } = await withTasks("modern");
  const [asking, held] = [await start("confirm_delete"), await start("held")];
  const inboxes = join(box.home, "serve/inboxes");
  ana.url = second.url;
  first.child.kill("SIGSTOP");
  try {
    // This spares the test the wait until the paused replica's inbox expires.
    await expect
      .poll(() => {
        for (const inbox of readdirSync(inboxes)) writeFileSync(join(inboxes, inbox, ".open-until"), "0");
        return Promise.all([statusOf(asking), statusOf(held)]);
      })
      .toEqual(["failed", "failed"]);
  } finally {
    first.child.kill("SIGCONT");
  }
  await expect.poll(() => statusOf(asking)).toBe("input_required");
  await ana.result("tasks/cancel", held);
  ana.url = first.url;
  await expect.poll(() => statusOf(held)).toBe("cancelled");
});

describe("on a full disk", () => {
  test("a task's answer and outcome get through once there is room", async () => {
    const { disk, first, second, ana, start, statusOf, outcomeOf } = await withTasks("modern");
    const [passed, direct] = [await start("confirm_delete"), await start("confirm_delete")];
    const answer = async (task) => {
      const [key] = Object.keys((await ana.result("tasks/get", task)).inputRequests);
      const inputResponses = { [key]: { action: "accept", content: { name: "the draft" } } };
      await ana.result("tasks/update", { ...task, inputResponses });
    };
    ana.url = second.url;
    for (const task of [passed, direct]) await expect.poll(() => statusOf(task)).toBe("input_required");
    disk.fill();
    await answer(passed);
    ana.url = first.url;
    await answer(direct);
    await expect.poll(() => statusOf(direct)).toBe("completed");
    disk.free();
    ana.url = second.url;
    for (const task of [passed, direct])
      await expect.poll(async () => JSON.stringify(await outcomeOf(task))).toContain("the draft");
  });

  test("an answer that cannot be passed on can be sent again, and the call runs once", async () => {
    const { as, box, mock } = await serveMock();
    const ana = await as("ana", { era: "modern", capabilities: { elicitation: {} } });
    const { requestState, inputRequests } = await ana.tool("mock__ask", QUESTION);
    const inputResponses = { [Object.keys(inputRequests)[0]]: { action: "decline" } };
    const params = { name: "mock__ask", arguments: QUESTION, requestState, inputResponses };
    const disk = fillableDisk(box);
    ana.url = (await startServer(box, disk)).url;
    const bo = await connect(ana.url, tokenFor(box, "bo"), { era: "modern" });
    await expect(bo.result("tools/call", params)).rejects.toThrow("another user");
    disk.fill();
    await expect(ana.result("tools/call", params)).rejects.toThrow("send the same request again");
    disk.free();
    expect((await ana.result("tools/call", params)).content[0].text).toContain("decline");
    expect(mock.calls()).toHaveLength(1);
  });

  test("a session moves once, and can end", async () => {
    const { as, box } = await serveMock();
    const ana = await as("ana");
    const disk = fillableDisk(box);
    ana.url = (await startServer(box, disk)).url;
    disk.fill();
    expect(await ana.text("mock__count")).toMatch(TOLD);
    // A session is checked for a move ten times a second at most, and this call takes longer.
    await ana.tool("mock__work", { everyMs: 150 });
    expect(await ana.text("mock__count")).toBe("2");
    expect((await ana.http("DELETE")).status).toBe(200);
    expect((await ana.open("ping")).status).toBe(404);
  });
});
