import { execFileSync } from "node:child_process";
import fc from "fast-check";
import pLimit from "p-limit";
import { expect, test } from "vitest";
import { ownTextOf, startHost, textOf, warm } from "../support/host.ts";
import { isRunning, sandbox } from "../support/sandbox.ts";

const CALLS = 10_000;
const SERVERS = 20;

test("under random kills and stalls each call gets one answer, its own, and nothing is left over", {
  timeout: 300_000,
}, async () => {
  const box = sandbox();
  const mocks = Array.from({ length: SERVERS }, () => box.mock());
  box.configure({
    $defaults: { callTimeoutMs: 1000, startTimeoutMs: 5000 },
    ...Object.fromEntries(mocks.map(({ upstream }, n) => [`s${n}`, { upstream }])),
  });
  await warm(box);
  // On request, it reports the heap that is still in use.
  const probe = box.write(
    "probe.cjs",
    'process.on("SIGUSR2", () => { gc(); console.error("heap", process.memoryUsage().heapUsed); });',
  );
  const host = await startHost(box, { nodeArgs: ["--expose-gc", "--require", probe] });
  const heap = async () => {
    host.stderr = host.stderr.replaceAll("heap", "");
    host.child.kill("SIGUSR2");
    await expect.poll(() => host.stderr).toMatch(/heap \d+\n/);
    return Number(/heap (\d+)/.exec(host.stderr)[1]);
  };
  const strike = (server, signal) => {
    const pid = mocks[server].pids().at(-1);
    const isOurs = () =>
      execFileSync("pgrep", ["-P", `${host.child.pid}`], { encoding: "utf8" })
        .split("\n")
        .includes(`${pid}`);
    if (isRunning(pid) && isOurs()) process.kill(pid, signal);
  };
  const plan = fc.sample(
    fc.noBias(fc.record({ server: fc.nat(SERVERS - 1), fate: fc.nat(499), everyMs: fc.nat(3) })),
    CALLS,
  );
  const limit = pLimit(64);
  const play = (steps, firstId) =>
    limit.map(steps, async ({ server, fate, everyMs }, index) => {
      const id = `call-${firstId + index}`;
      const answer = host.call(`s${server}__work`, { id, everyMs });
      if (fate < 3) strike(server, "SIGKILL");
      if (fate === 3) {
        strike(server, "SIGSTOP");
        await answer;
        strike(server, "SIGCONT");
      }
      return { id, server, result: await answer };
    });

  const outcomes = await play(plan.slice(0, CALLS / 5), 0);
  const heapBefore = await heap();
  outcomes.push(...(await play(plan.slice(CALLS / 5), CALLS / 5)));
  expect((await heap()) - heapBefore).toBeLessThan(2_000_000);
  await host.close();

  const effects = mocks.flatMap((mock) => mock.calls().map((call) => call.arguments.id));
  const ran = new Set(effects);
  expect(ran.size).toBe(effects.length);
  const failures = outcomes.filter(({ result }) => result.isError);
  expect(failures.length).toBeGreaterThan(20);
  expect(failures.length).toBeLessThan(CALLS / 2);
  for (const { id, server, result } of outcomes) {
    if (!result.isError) expect(ownTextOf(result)).toBe(id);
    else
      expect(textOf(result)).toMatch(
        ran.has(id) ? new RegExp(`"s${server}".*outcome is unknown`, "s") : `"s${server}"`,
      );
  }
  expect(host.unasked).toEqual([]);
  await expect.poll(() => mocks.flatMap((mock) => mock.pids()).filter(isRunning)).toEqual([]);
});
