import { execFileSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { jsonOf, startHost, textOf, withMock } from "../support/host.ts";
import { isRunning, sandbox } from "../support/sandbox.ts";

const rssMb = (pid) => Number(execFileSync("ps", ["-o", "rss=", "-p", `${pid}`], { encoding: "utf8" })) / 1024;

describe("a server that cannot start", () => {
  test("is reported with its exit code and stderr, secrets masked", async () => {
    const box = sandbox();
    box.configure({
      mock: {
        upstream: { ...box.mock({ exitAtStart: "\x1b[31mbad key" }).upstream, env: { API_TOKEN: "tok-0123456789" } },
      },
    });
    const text = textOf(await (await startHost(box)).call("mock__echo"));
    expect(text).toMatch(/"mock".*exited with code 3.*\nbad key \*\*\*$/s);
  });

  test.each([
    [{ cwd: "nowhere" }, /working directory .*nowhere does not exist/],
    [{ command: "./facade.servers.json" }, /not executable/],
  ])("because of %j says so", async (change, cause) => {
    const box = sandbox();
    box.configure({ mock: { upstream: { ...box.mock().upstream, ...change } } });
    expect(textOf(await (await startHost(box)).call("mock__echo"))).toMatch(cause);
  });

  test("and stays silent times out, shows what it printed, and is ended", async () => {
    const { host, mock } = await withMock({
      options: { hang: ["initialize"], banner: "Usage: mock", stubborn: true },
      settings: { startTimeoutMs: 2000 },
    });
    expect(textOf(await host.call("mock__echo"))).toMatch(/timed out.*startTimeoutMs.*Usage: mock/s);
    await expect.poll(() => mock.pids().some(isRunning)).toBe(false);
  });

  test("is backed off from, and used again once it works", async () => {
    const { host, mock } = await withMock({ options: { exitAtStart: "no" } });
    for (let tries = 0; tries < 30; tries++)
      expect(textOf(await host.call("mock__echo"))).toContain("exited with code 3");
    expect(mock.pids().length).toBeLessThan(15);
    mock.change({ exitAtStart: undefined });
    await expect.poll(async () => (await host.call("mock__echo")).isError).toBeUndefined();
  });
});

describe("a running server that", () => {
  test("crashes fails its open calls as unknown, repeats none, and is started again", async () => {
    const { host, mock } = await withMock();
    const pid = async () => textOf(await host.call("mock__pid"));
    const first = await pid();
    for (const result of await Promise.all([
      host.call("mock__hang"),
      host.call("mock__crash", { say: "out of cheese" }),
    ])) {
      expect(textOf(result)).toMatch(/"mock".*exited with code 7.*out of cheese.*outcome is unknown/s);
    }
    const [second, notice] = (await pid()).split("\n");
    expect(notice).toBe('Server "mock" ended unexpectedly and has been restarted, so any state that it held is gone.');
    expect([second === first, await pid()]).toEqual([false, second]);
    expect(mock.calls().map((call) => call.name)).toEqual(["pid", "hang", "crash", "pid", "pid"]);
  });

  test("crashes at every call is backed off from", async () => {
    const { host, mock } = await withMock();
    for (let tries = 0; tries < 30; tries++) expect(textOf(await host.call("mock__crash"))).toContain("code 7");
    expect(mock.pids().length).toBeLessThan(15);
  });

  test("keeps asking without reading the answers is stopped", async () => {
    const { host } = await withMock();
    const line = JSON.stringify({ jsonrpc: "2.0", id: "i".repeat(10_000), method: "ping" });
    expect(textOf(await host.call("mock__print", { line, times: 5000, deaf: true }))).toContain("reads no answer");
  });

  test("goes silent times out, is told to stop, and keeps its state", async () => {
    const { host, mock } = await withMock({ settings: { callTimeoutMs: 1000 } });
    await host.call("mock__count");
    expect(textOf(await host.call("mock__hang"))).toMatch(/timed out.*callTimeoutMs.*outcome is unknown/s);
    expect(textOf(await host.call("mock__count"))).toBe("2");
    expect(mock.seen("notifications/cancelled")).toHaveLength(1);
  });

  test.each([
    ["stdout", 1],
    ["stdin", 0],
  ])("closes its %s is replaced", async (pipe, fd) => {
    const { host, mock } = await withMock();
    const closing = await host.call("mock__close", { fd });
    expect(textOf(fd === 0 ? await host.call("mock__echo") : closing)).toContain(`closed its ${pipe}`);
    expect(textOf(await host.call("mock__count"))).toMatch(/^1\n.*state that it held is gone/);
    await expect.poll(() => isRunning(mock.pids()[0])).toBe(false);
  });

  test.each([
    "plain text",
    '{"level":"info","id":4,"result":"logged"}',
    "[1,2]",
    '{"jsonrpc":"2.0","id":999,"result":{}}',
    "{broken",
  ])("prints %s on stdout still works", async (line) => {
    const { host } = await withMock({ options: { banner: line } });
    expect(textOf(await host.call("mock__print", { line, times: 20_000 }))).toBe("printed");
    expect(host.unasked).toEqual([]);
  });

  test.each([
    [{ result: '{"content":NaN}' }, /not valid JSON/],
    [{ result: "null" }, /neither a result/],
  ])("replies %j fails that call alone", async (args, cause) => {
    const { host } = await withMock();
    expect(textOf(await host.call("mock__raw", args))).toMatch(cause);
    expect(textOf(await host.call("mock__count"))).toBe("1");
  });

  test("replies with a malformed error is given one that hosts accept", async () => {
    const { host } = await withMock();
    await expect(host.call("mock__raw", { error: '"boom"' })).rejects.toMatchObject({ code: -32603, message: "boom" });
  });

  test("floods stderr and notifications costs little memory, and its neighbour nothing", async () => {
    const box = sandbox();
    box.configure({ loud: { upstream: box.mock().upstream }, quiet: { upstream: box.mock().upstream } });
    const host = await startHost(box, { nodeArgs: ["--max-old-space-size=64"] });
    const line = JSON.stringify({
      jsonrpc: "2.0",
      method: "notifications/message",
      params: { level: "info", data: "x" },
    });
    const floods = Promise.all([
      host.call("loud__print", { stream: "stderr", line: "e".repeat(100_000), times: 3000 }),
      host.call("loud__print", { line, times: 200_000 }),
    ]);
    expect(textOf(await host.call("quiet__count"))).toBe("1");
    expect((await floods).map(textOf)).toEqual(["printed", "printed"]);
    expect(host.unasked.length).toBeLessThan(100_000);
    expect(rssMb(host.child.pid)).toBeLessThan(200);
  });

  test("replies with more than the limit fails that call alone, under a small heap", async () => {
    const { host } = await withMock({ nodeArgs: ["--max-old-space-size=64"] });
    await host.call("mock__count");
    expect(textOf(await host.call("mock__big", { size: 260 * 1024 * 1024 }))).toContain(
      "larger than the limit of 256 MB",
    );
    expect(textOf(await host.call("mock__count"))).toBe("2");
  });
});

test("a host that stops reading holds the upstream back, and loses nothing", async () => {
  const { host, mock } = await withMock();
  await host.call("mock__echo");
  host.child.stdout.pause();
  host.call("mock__big", { size: 20_000_000 });
  await expect.poll(() => host.child.stdout.readableLength).toBeGreaterThan(0);
  const fetchAll = (from) =>
    Promise.all(
      Array.from({ length: 150 }, async () => textOf(await from.call("mock__big", { size: 2_000_000 })).length),
    );
  const results = fetchAll(host);
  await expect.poll(() => mock.calls().length).toBe(152);
  // By the time that the same 300 MB have reached a host that reads, they would be here too if nothing held them back.
  await fetchAll((await withMock()).host);
  expect(rssMb(host.child.pid)).toBeLessThan(200);
  host.child.stdout.resume();
  expect(new Set(await results)).toEqual(new Set([2_000_000]));
});

describe("idleStopMs", () => {
  test("waits for calls in flight, and the next result says that the server was restarted", async () => {
    const box = sandbox();
    const [mock, idle, gate] = [box.mock(), box.mock(), box.gate()];
    box.configure({
      $defaults: { idleStopMs: 300 },
      mock: { upstream: mock.upstream },
      idle: { upstream: idle.upstream },
    });
    const host = await startHost(box);
    const working = host.call("mock__work", { until: gate.file });
    await expect.poll(mock.calls).toHaveLength(1);
    // This server is used later, so its stop shows that the other's time is up as well.
    await host.call("idle__echo");
    await expect.poll(() => idle.pids().some(isRunning)).toBe(false);
    gate.open();
    expect(textOf(await working)).toBe("done");
    await expect.poll(() => isRunning(mock.pids()[0])).toBe(false);
    const result = await host.call("mock__raw", { result: '{"content":[],"structuredContent":{"a":1}}' });
    expect(textOf(result)).toContain("restarted");
    expect(result.structuredContent).toEqual({ a: 1, facadeNotice: textOf(result) });
  });
});

describe("nothing is left running", () => {
  /** A server under a shell, which ignores the end of stdin and every signal that it can. */
  async function withStubbornGrandchild(options, settings) {
    const box = sandbox();
    const mock = box.mock({ stubborn: true, ...options });
    const { command, args } = mock.upstream;
    box.configure({
      mock: { upstream: { command: "sh", args: ["-c", '"$@"; :', "sh", command, ...args] }, ...settings },
    });
    const host = await startHost(box);
    host.send({ id: "open", method: "tools/call", params: { name: settings ? "mock__echo" : "mock__hang" } });
    await expect.poll(() => mock.seen(options ? "initialize" : "tools/call")).toHaveLength(1);
    const children = execFileSync("pgrep", ["-P", `${host.child.pid}`], { encoding: "utf8" })
      .trim()
      .split("\n")
      .map(Number);
    return { host, mock, survivors: () => [host.child.pid, ...children, ...mock.pids()].filter(isRunning) };
  }

  test.each(["end of stdin", "SIGINT", "SIGTERM", "SIGHUP", "SIGKILL"])("after %s", async (ending) => {
    const { host, survivors } = await withStubbornGrandchild();
    expect(survivors()).toHaveLength(4);
    if (ending === "end of stdin") host.child.stdin.end();
    else host.child.kill(ending);
    await expect.poll(survivors).toEqual([]);
  });

  test("after a shutdown in the middle of a start", async () => {
    const { host, survivors } = await withStubbornGrandchild({ hang: ["initialize"] });
    host.child.kill();
    await expect.poll(survivors).toEqual([]);
  });

  test("after the end of stdin, though the host has stopped reading", async () => {
    const { host, mock } = await withMock();
    host.child.stdout.pause();
    host.call("mock__big", { size: 30_000_000 });
    await expect.poll(() => host.child.stdout.readableLength).toBeGreaterThan(0);
    host.send({ id: "last", method: "ping" });
    host.child.stdout.removeAllListeners();
    await host.close();
    expect(mock.pids().filter(isRunning)).toEqual([]);
  });

  test("after an idle stop", async () => {
    const { mock } = await withStubbornGrandchild(undefined, { idleStopMs: 500 });
    await expect.poll(() => mock.pids().filter(isRunning)).toEqual([]);
  });
});

test("an entry's secrets don't reach its neighbour", async () => {
  const box = sandbox();
  box.configure({
    a: { upstream: { ...box.mock().upstream, env: { TOKEN: "${A_TOKEN}" } } },
    b: { upstream: box.mock().upstream },
  });
  const host = await startHost(box, { env: { A_TOKEN: "only-for-a" } });
  expect(jsonOf(await host.call("a__env")).env.TOKEN).toBe("only-for-a");
  expect(textOf(await host.call("b__env"))).not.toContain("only-for-a");
});
