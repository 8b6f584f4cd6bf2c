import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { startHost, textOf, warm, withMock } from "../support/host.ts";
import { mockHttp } from "../support/mock-http.ts";
import { isRunning, ROOT, sandbox, tool } from "../support/sandbox.ts";

const NOTE = "note://today";
const WITH_NOTE = { resources: [{ uri: NOTE, name: "note" }] };

describe.each(["initialize", "tools/list"])("a server that hangs at %s", (method) => {
  test("gives way at once to its corrected config, and the call that waited is served", async () => {
    const { box, host, mock } = await withMock({ options: { hang: [method] }, settings: { startTimeoutMs: 600_000 } });
    const waiting = host.call("mock__count");
    await expect.poll(() => mock.seen(method)).toHaveLength(1);
    box.configure({ mock: { upstream: box.mock().upstream } });
    expect(textOf(await waiting)).toBe("1");
    expect(mock.pids().filter(isRunning)).toEqual([]);
  });

  test("can be restarted", async () => {
    const { host, mock } = await withMock({ options: { hang: [method] } });
    const waiting = host.call("mock__count");
    await expect.poll(() => mock.seen(method)).toHaveLength(1);
    mock.change({ hang: [] });
    expect(textOf(await host.call("facade__restart", { server: "mock" }))).toContain("was restarted");
    expect(textOf(await waiting)).toContain("it was stopped");
    expect(textOf(await host.call("mock__count"))).toBe("1");
  });
});

test("a call that waits for the start of a replaced config goes to the new one", async () => {
  const box = sandbox();
  const mock = box.mock();
  box.configure({ mock: { upstream: mock.upstream } });
  await warm(box);
  mock.change({ hang: ["initialize"] });
  const host = await startHost(box);
  const waiting = host.call("mock__count");
  await expect.poll(() => mock.seen("initialize")).toHaveLength(2);
  const corrected = box.mock();
  box.configure({ mock: { upstream: corrected.upstream, used: ["count"] } });
  await expect.poll(host.listed).toContain("mock__count");
  expect(textOf(await waiting)).toBe("1");
  await expect.poll(() => isRunning(mock.pids()[1])).toBe(false);
  expect(textOf(await host.call("facade__status"))).toContain("mock: running");
});

test("a stream that drops as the handshake ends costs only that start", async () => {
  let dropped = false;
  let firstCall: Promise<unknown>;
  const server = await mockHttp({
    style: "sse",
    async intercept({ method }) {
      if (method !== "notifications/initialized" || dropped) return false;
      dropped = true;
      for (const { stream } of server.sessions.values()) stream.end();
      await firstCall;
    },
  });
  const box = sandbox();
  box.configure({ s: { upstream: { url: server.url, transport: "sse" } } });
  const host = await startHost(box);
  firstCall = host.call("s__count");
  expect(textOf(await firstCall)).toContain("closed its event stream");
  expect(textOf(await host.call("s__count"))).toBe("1");
});

describe("a shutdown", () => {
  test("starts no server that was waiting for its old process to go", async () => {
    const { host, mock } = await withMock({ options: { stubborn: true } });
    await host.call("mock__close", { fd: 1 });
    host.call("mock__count");
    await expect.poll(async () => textOf(await host.call("facade__status"))).toContain("mock: starting");
    host.child.kill();
    await host.exited;
    expect(mock.pids()).toHaveLength(1);
  });

  test("ends the gateway though its files were removed while it ran", async () => {
    const box = sandbox();
    box.configure({ mock: { upstream: box.mock().upstream } });
    const dist = join(box.dir, "package/dist");
    cpSync(join(ROOT, "dist"), dist, { recursive: true });
    cpSync(join(ROOT, "package.json"), join(dist, "../package.json"));
    const host = await startHost(box, { program: join(dist, "facade.cjs") });
    await host.call("mock__count");
    onTestFinished(() => host.child.kill("SIGKILL"));
    rmSync(dist, { recursive: true });
    host.child.kill();
    expect(await host.exited).toEqual([0, null]);
  });
});

describe("a flood", () => {
  test("of progress is thinned", async () => {
    const { host, mock } = await withMock();
    host.send({ id: "open", method: "tools/call", params: { name: "mock__hang", _meta: { progressToken: "p" } } });
    await expect.poll(mock.calls).toHaveLength(1);
    const report = (progress) => ({
      method: "notifications/progress",
      params: { progressToken: mock.calls()[0]._meta.progressToken, progress },
    });
    await host.call("mock__notify", { ...report(1), times: 100_000 });
    await host.call("mock__notify", report(2));
    await expect.poll(() => host.heard("notifications/progress").at(-1)).toEqual({ progressToken: "p", progress: 2 });
    expect(host.unasked.length).toBeLessThan(50_000);
  });

  test("of resource updates is thinned, and another resource's update is not lost in it", async () => {
    const { host } = await withMock({ options: WITH_NOTE });
    const method = "notifications/resources/updated";
    await host.result("resources/subscribe", { uri: NOTE });
    await host.call("mock__notify", { method, params: { uri: NOTE }, times: 100_000 });
    await host.call("mock__notify", { method, params: { uri: `${NOTE}/part` } });
    await expect.poll(() => host.heard(method).at(-1)).toEqual({ uri: `${NOTE}/part` });
    expect(host.unasked.length).toBeLessThan(50_000);
  });
});

test("a modern host that replaces its stream keeps its subscription", async () => {
  const { host, mock } = await withMock({ options: WITH_NOTE, modern: true });
  const acknowledged = () => host.heard("notifications/subscriptions/acknowledged");
  const params = { notifications: { resourceSubscriptions: [NOTE] } };
  host.request("subscriptions/listen", params, "old");
  await expect.poll(acknowledged).toHaveLength(1);
  host.child.stdin.cork();
  host.request("subscriptions/listen", params, "new");
  host.send({ method: "notifications/cancelled", params: { requestId: "old" } });
  host.child.stdin.uncork();
  await expect.poll(acknowledged).toHaveLength(2);
  await host.call("mock__echo");
  expect(mock.seen("resources/unsubscribe")).toEqual([]);
});

test("damaged and outdated files in derived/ are made again", async () => {
  const box = sandbox();
  const mock = box.mock({ tools: [tool("first")] });
  box.configure({ mock: { upstream: mock.upstream, used: ["*"] } });
  const use = async () => {
    const host = await startHost(box);
    const answers = [(await host.listed())[0], await host.discover({ server: "mock" })];
    await host.close();
    return answers;
  };
  await use();
  const files = readdirSync(join(box.home, "derived")).map((name) => join(box.home, "derived", name));
  const old = files.map((file) => readFileSync(file));
  expect(files.map((file) => basename(file))).toEqual(
    expect.arrayContaining(["config.checked", "mock.index", "mock.lines", "mock.listing"]),
  );
  mock.change({ tools: [tool("second")] });
  rmSync(box.catalogFile("mock"));
  await use();
  for (const spoil of [(now) => now.subarray(0, -9), (now) => now.fill(0, 40), (_, index) => old[index]]) {
    for (const [index, file] of files.entries()) writeFileSync(file, spoil(readFileSync(file), index));
    expect(await use()).toEqual(["mock__second", expect.stringContaining("mock__second")]);
  }
});
