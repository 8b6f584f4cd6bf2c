import { once } from "node:events";
import { existsSync, readFileSync, renameSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { isRunning } from "../support/sandbox.ts";
import { ERAS, QUESTION, send, serveMock, startServer } from "./server.ts";

const limited = (limits) => serveMock({ config: { $serve: { limits } } });
const get = async (server, path, headers = {}) => {
  const reply = await send(new URL(path, server.url), { method: "GET", headers });
  await reply.done;
  return reply;
};

describe("past a limit, only that user is refused", () => {
  test("body size, announced or not", async () => {
    const ana = await (await limited({ bodyBytes: 2000 })).as("ana");
    for (const headers of [{}, { "transfer-encoding": "chunked" }])
      expect((await ana.open("ping", { padding: "x".repeat(2000) }, headers)).status).toBe(413);
    await ana.result("ping");
  });

  test("calls a second, batches included", async () => {
    const { as } = await limited({ callsPerSecond: 5 });
    const [ana, bo] = [await as("ana"), await as("bo")];
    const batch = Array.from({ length: 11 }, (_, id) => ({ jsonrpc: "2.0", id, method: "ping" }));
    expect(await ana.http("POST", {}, batch)).toMatchObject({ status: 429, headers: { "retry-after": "1" } });
    const burst = () => Promise.all(batch.map(async () => (await ana.open("ping")).status));
    await expect.poll(burst).toContain(429);
    await bo.result("ping");
    await expect.poll(async () => (await ana.open("ping")).status, { interval: 200 }).toBe(200);
  });

  test("sessions, processes and open requests", async () => {
    const { as } = await limited({ sessions: 2, processes: 1, openRequests: 2 });
    const [first, second, bo] = [await as("ana"), await as("ana"), await as("bo")];
    await expect(as("ana")).rejects.toThrow("429");
    await first.tool("mock__count");
    await expect(second.text("mock__count")).rejects.toThrow(/^429.*limits.processes/);
    expect(await bo.text("mock__count")).toBe("1");
    await Promise.all([first.start("mock__hang"), first.http("GET")]);
    expect((await second.open("ping")).status).toBe(429);
    await first.http("DELETE");
    await expect.poll(() => second.text("mock__count").catch(String)).toBe("1");
    await as("ana");
  });

  test.each(ERAS)("processes, also when %s calls race, and never with a 429 once something has run", async (era) => {
    const { as, box, configure, mock } = await limited({});
    const other = box.mock();
    configure({ other: { upstream: other.upstream }, $serve: { limits: { processes: 1 } } });
    const ana = await as("ana", { era });
    const replies = await Promise.all([ana.start("mock__count"), ana.start("call", { tool: "other__count" })]);
    expect(replies.map(({ status }) => status).sort()).toEqual([200, 429]);
    const [running, refused] = replies[0].status === 200 ? ["mock", "other"] : ["other", "mock"];
    expect(replies.find(({ status }) => status === 429).headers["retry-after"]).toBe("1");
    const code = `await call("${running}__count", {}); await call("${refused}__count", {})`;
    expect(await ana.text("facade__run", { code })).toContain("limits.processes");
    expect(await ana.text(`${running}__count`)).toBe("3");
    expect([...mock.pids(), ...other.pids()]).toHaveLength(1);
  });

  test("processes, of which a Python kernel is one", async () => {
    const box = { upstream: { builtin: "toolbox" }, profiles: ["dev"] };
    const { as } = await serveMock({ config: { box, $profiles: { dev: {} }, $serve: { limits: { processes: 1 } } } });
    const [ana, bo] = [await as("ana", { profile: "dev" }), await as("bo", { profile: "dev" })];
    const python = (client, researchSessionID, action = "execute") =>
      client.text("box__python_repl", { action, researchSessionID, code: "print(6 * 7)" });
    expect(await python(ana, "a")).toContain("42");
    expect(await python(ana, "b")).toContain("limits.processes");
    await expect(ana.text("mock__count")).rejects.toThrow("429");
    expect(await python(bo, "a")).toContain("42");
    await python(ana, "a", "reset");
    expect(await ana.text("mock__count")).toBe("1");
  });

  test("open tasks, which can still be cancelled", async () => {
    const { as } = await limited({ openRequests: 2 });
    const [first, second] = [await as("ana"), await as("ana")];
    const hang = (client) => client.result("tools/call", { name: "mock__hang", task: {} });
    const [{ task }] = [await hang(first), await hang(second)];
    await expect(hang(first)).rejects.toThrow("429");
    await first.result("tasks/cancel", { taskId: task.taskId });
    await hang(first);
    await (await second.http("DELETE")).done;
    expect(await first.text("mock__count")).toBe("1");
  });

  test("slow writers and readers", async () => {
    const { as, server } = await limited({ transferMs: 500 });
    const ana = await as("ana");
    const headers = { ...ana.headers, "content-type": "application/json" };
    const writer = request(server.url, { method: "POST", headers }).on("error", () => {});
    writer.write("{");
    expect((await once(writer, "response"))[0].statusCode).toBe(408);
    const reader = await ana.start("mock__big", { size: 40_000_000 });
    reader.response.pause();
    await expect.poll(async () => (await get(server, "/metrics", ana.headers)).text).toContain("open_requests 0");
    reader.response.resume();
    await reader.done;
    expect(reader.response.complete).toBe(false);
  });
});

test("an idle server is stopped and an idle session closed, and the client that comes back is told", async () => {
  const { as, server } = await limited({ idleMs: 300 });
  const [away, listening] = [await as("ana"), await as("bo")];
  await listening.http("GET");
  for (const client of [away, listening]) {
    const pid = Number.parseInt(await client.text("mock__pid"), 10);
    await expect.poll(() => isRunning(pid)).toBe(false);
  }
  await expect.poll(async () => (await get(server, "/metrics", away.headers)).text).toContain("sessions 1\n");
  for (const client of [away, listening]) expect(await client.text("mock__count")).toMatch(/^1\n.*state.* is gone/);
});

test("a modern client that comes back after its window was closed is told too", async () => {
  const { as, server } = await limited({ idleMs: 300 });
  const ana = await as("ana", { era: "modern" });
  expect(await ana.text("mock__count")).toBe("1");
  await expect.poll(async () => (await get(server, "/metrics", ana.headers)).text).toContain("sessions 0\n");
  expect(await ana.text("mock__count")).toMatch(/^1\n.*state.* is gone/);
});

test("the audit log has a line a call and no arguments, and metrics hold no user's text", async () => {
  const { as, box, server } = await serveMock({
    settings: { deny: ["count"] },
    config: { $serve: { audit: "audit.jsonl" }, $profiles: { ci: {} } },
  });
  const ana = await as("ana", { profile: "ci" });
  const odd = 'x"}\n{"user":"bo\u2028';
  await ana.tool("call", { tool: "MOCK__echo", args: { note: "an argument" } });
  await ana.tool("mock__count");
  await ana.tool("mock__raw", { result: '{"content":[],"isError":true}' });
  await ana.tool("call", { tool: odd });
  await (await ana.open(odd)).done;
  const file = join(box.home, "audit.jsonl");
  const lines = () =>
    existsSync(file)
      ? readFileSync(file, "utf8")
          .trim()
          .split(/[\n\u2028]/)
      : [];
  await expect.poll(lines).toHaveLength(4);
  expect(lines().map((line) => JSON.parse(line))).toMatchObject([
    { user: "ana", profile: "ci", server: "mock", tool: "mock__echo", outcome: "ok", ms: expect.any(Number) },
    { tool: "mock__count", outcome: "not_run" },
    { outcome: "tool_error" },
    { tool: odd, outcome: "not_run" },
  ]);
  expect(lines().join()).not.toContain("an argument");
  renameSync(file, `${file}.1`);
  await ana.tool("mock__crash");
  await expect.poll(() => lines().join()).toContain('"outcome":"failed"');

  const { text } = await get(server, "/metrics", ana.headers);
  expect(text).toContain('mcp_server_operation_duration_seconds_count{mcp_method_name="tools/call"} 1\n');
  expect(text).toContain('_count{mcp_method_name="_OTHER",error_type="-32601"} 1\n');
  expect(text).not.toMatch(/ana|mock|bo\b/);
});

test("a saved config holds from the next request, and a mistake in $serve keeps the last good one", async () => {
  const { as, configure, server } = await serveMock({ config: { $profiles: { ci: {} } } });
  const ana = await as("ana", { profile: "ci" });
  expect(await ana.text("mock__count")).toBe("1");
  configure({ $profiles: { ci: { deny: ["echo"] } }, $serve: { limits: { sessions: 1 } } });
  expect((await ana.tool("mock__echo")).isError).toBe(true);
  configure({ $serve: { limits: { sessions: "many" } } });
  expect(await ana.text("mock__count")).toBe("2");
  await expect(as("ana")).rejects.toThrow("429");
  await expect.poll(() => server.stderr).toContain('the last good "$serve" stays');
  configure({ $profiles: {} });
  expect((await ana.open("ping")).status).toBe(403);
});

test.each(ERAS)("SIGTERM fails the health check, finishes an open %s call, and leaves nothing running", async (era) => {
  const { as, box, server, mock } = await serveMock();
  const ana = await as("ana", { era });
  expect((await get(server, "/healthz")).status).toBe(200);
  const news = await (era === "legacy" ? ana.http("GET") : ana.open("subscriptions/listen"));
  const gate = box.gate();
  const starting = ana.start("mock__work", { until: gate.file });
  await expect.poll(mock.calls).toHaveLength(1);
  server.child.kill("SIGTERM");
  await expect.poll(async () => (await get(server, "/healthz")).status).toBe(503);
  gate.open();
  expect((await (await starting).done).result.content[0].text).toBe("done");
  expect(Boolean((await news.done)?.result)).toBe(era === "modern");
  expect(await server.exited).toEqual([0, null]);
  expect(mock.pids().filter(isRunning)).toEqual([]);
});

test("another replica takes a session over with its capabilities, says what is lost, and honours its end", async () => {
  const { as, box, server, mock } = await serveMock();
  const ana = await as("ana", { capabilities: { elicitation: {} } });
  const ended = await as("ana");
  await ended.http("DELETE");
  const lost = await ana.start("mock__ask", QUESTION);
  await expect.poll(() => lost.messages.length).toBe(1);
  server.child.kill("SIGKILL");
  ana.url = ended.url = (await startServer(box)).url;

  const resumed = await ana.http("GET", { "last-event-id": lost.ids.at(-1) });
  expect(await resumed.done).toMatchObject({
    id: 2,
    error: { message: expect.stringContaining("outcome is unknown") },
  });
  expect(await ana.text("mock__count")).toMatch(/^1\n.*any state that it held is gone/);
  expect(await ana.text("mock__count")).toBe("2");
  expect(mock.seen("initialize").at(-1).params.capabilities).toEqual({ elicitation: {} });
  expect((await ended.open("ping")).status).toBe(404);
});
