import { spawn } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { expect, onTestFinished, test } from "vitest";
import { run, startHost, textOf } from "../support/host.ts";
import { FACADE, isRunning } from "../support/sandbox.ts";
import { sharingSandbox } from "../support/sharing.ts";

const TOKEN = "tok-0123456789abcdef";

function setUp() {
  const { box } = sharingSandbox();
  const [own, shared] = [box.mock(), box.mock()];
  const servers = {
    own: { upstream: { ...own.upstream, env: { API_TOKEN: TOKEN } }, deny: ["pid"] },
    shared: { upstream: shared.upstream, share: "user" },
  };
  box.configure(servers);
  const ps = async () => JSON.parse((await run(box, ["ps", "--json"])).stdout);
  const open = async (options) => {
    const host = await startHost(box, options);
    await expect.poll(async () => (await ps()).windows.map(({ pid }) => pid)).toContain(host.child.pid);
    return host;
  };
  return { box, own, shared, servers, ps, open };
}

test("ps shows windows and servers, names a paused window, and forgets a killed one", async () => {
  const { box, own, shared, ps, open } = setUp();
  expect((await run(box, ["ps"])).stdout).toBe("No window is running.\n");
  const [busy, paused, killed] = [await open(), await open(), await open()];
  for (const name of ["own__echo", "own__echo", "shared__echo"]) await busy.call(name);
  killed.child.kill("SIGKILL");
  await killed.exited;
  paused.child.kill("SIGSTOP");
  const report = await ps().finally(() => paused.child.kill("SIGCONT"));
  expect(report).toMatchObject({
    windows: [
      {
        pid: busy.child.pid,
        project: box.dir,
        servers: [
          { name: "own", pid: own.pids()[0], calls: 2 },
          { name: "shared", isShared: true },
        ],
      },
    ],
    brokers: [{ servers: [{ name: "shared", pid: shared.pids()[0], windows: [busy.child.pid] }] }],
    notAnswering: [paused.child.pid],
  });
  expect(report.windows[0].servers[0].memory).toBeGreaterThan(10_000_000);
  expect((await run(box, ["ps"])).stdout).toMatch(
    new RegExp(`^  shared +\\d+ +1 +\\d+ MB +used by ${busy.child.pid}$`, "m"),
  );
  expect(readdirSync(join(box.home, "run")).filter((name) => name.startsWith("window"))).toHaveLength(2);
});

test("trace follows old and new windows, with secrets masked and failures shown", async () => {
  const { box, open } = setUp();
  const old = await open();
  const tracer = spawn(process.execPath, [FACADE, "trace", "own", "--json"], { env: box.env });
  onTestFinished(() => void tracer.kill());
  const events = [];
  createInterface({ input: tracer.stdout }).on("line", (line) => events.push(JSON.parse(line)));
  await new Promise((ready) => tracer.stderr.once("data", ready));
  await old.call("shared__echo");
  await old.call("own__echo", { key: TOKEN });
  await old.call("own__pid");
  await expect
    .poll(() => events)
    .toMatchObject([
      { window: old.child.pid, tool: "own__echo", args: '{"key":"***"}' },
      { result: expect.stringContaining("***"), ms: expect.any(Number) },
      { tool: "own__pid" },
      { error: expect.stringContaining("not allowed") },
    ]);
  const young = await startHost(box);
  await expect.poll(() => young.call("own__count").then(() => events.at(-1).window)).toBe(young.child.pid);
  expect(JSON.stringify(events)).not.toContain(TOKEN);
});

test("restart reaches every window and the broker, but no other config's server of that name", async () => {
  const { box, own, servers, open } = setUp();
  const hosts = [await open(), await open(), await open({ args: ["--config", box.write("other.json", servers)] })];
  const counts = (server, some = hosts) =>
    Promise.all(some.map(async (host) => textOf(await host.call(`${server}__count`))));
  await counts("own");
  await counts("shared", hosts.slice(0, 2));
  expect(JSON.parse((await run(box, ["restart", "own", "--json"])).stdout)).toMatchObject({ restarted: 2 });
  expect(own.pids().filter(isRunning)).toHaveLength(1);
  const lost = expect.stringMatching(/^1\n.*command line.*state/);
  expect(await counts("own")).toEqual([lost, lost, "2"]);
  expect((await run(box, ["restart", "shared"])).stdout).toContain("Stopped 1 instance");
  expect(await counts("shared", hosts.slice(0, 1))).toEqual([lost]);
});
