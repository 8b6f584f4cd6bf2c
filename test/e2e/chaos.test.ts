import { execFileSync } from "node:child_process";
import { mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import pLimit from "p-limit";
import { expect, test } from "vitest";
import { ownTextOf, startHost, textOf, warm } from "../support/host.ts";
import { installed } from "../support/installed.ts";
import { isRunning, sandbox } from "../support/sandbox.ts";

const CALLS = 10_000;
const SERVERS = 20;
/** The first few servers are never killed or stalled, so nothing that befalls the gateway may fail their calls. */
const SPARED = 4;
const SPARED_TIMEOUT_MS = 2500;
const CALLS_PER_UPSET = 200;
const CALLS_PER_PAUSE = 4000;
/** Enough to be worked on in a thread. */
const BIG_CHARS = 600_000;

test("under kills, stalls, pauses, edits, a full disk and upgrades each call gets its one answer, and nothing is left", {
  timeout: 300_000,
}, async () => {
  const box = sandbox();
  const mocks = Array.from({ length: SERVERS }, () => box.mock());
  const folder = join(box.dir, "config");
  const config = join(folder, "servers.json");
  let edits = 0;
  /** Each edit restarts one of the spared servers, and denies another name. */
  const edited = () => {
    const entries = mocks.map(({ upstream }, n) => [
      `s${n}`,
      n < SPARED
        ? {
            upstream: { ...upstream, env: { EDIT: `${Math.floor((edits + n) / SPARED)}` } },
            callTimeoutMs: SPARED_TIMEOUT_MS,
            maxResultChars: 4000,
            deny: [edits % 2 ? "pid" : "count"],
          }
        : { upstream },
    ]);
    return JSON.stringify({
      $defaults: { callTimeoutMs: 1000, startTimeoutMs: 10_000 },
      ...Object.fromEntries(entries),
    });
  };
  box.write("config/servers.json", edited());
  const copy = installed(box);
  const fullDisk = join(box.dir, "full");
  const options = { program: copy.program, args: ["--config", config], env: { FULL_DISK: fullDisk } };
  await warm(box, options);
  // On request, it reports the heap that is still in use.
  const probe = box.write(
    "probe.cjs",
    'process.on("SIGUSR2", () => { gc(); console.error("heap", process.memoryUsage().heapUsed); });',
  );
  const host = await startHost(box, {
    ...options,
    nodeArgs: ["--expose-gc", "--require", probe, "--require", join(import.meta.dirname, "../support/full-disk.cjs")],
  });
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
    if (server >= SPARED && isRunning(pid) && isOurs()) process.kill(pid, signal);
  };
  const edit = (save) => async () => {
    edits++;
    save(edited());
    const denied = await host.call(`s0__${edits % 2 ? "pid" : "count"}`, { id: "denied" });
    expect(denied.isError).toBe(true);
  };
  const upsets = [
    edit((text) => writeFileSync(config, text)),
    edit((text) => renameSync(box.write("config/draft", text), config)),
    edit((text) => {
      rmSync(folder, { recursive: true });
      mkdirSync(folder);
      writeFileSync(config, text);
    }),
    () => writeFileSync(fullDisk, ""),
    () => rmSync(fullDisk, { force: true }),
    () => copy.remove(),
    () => {
      copy.remove();
      copy.install();
      copy.upgrade(`${edits}`.padStart(12, "0"));
    },
  ];
  // Each comes once in every round, in an order of the round's own.
  const rounds = fc.shuffledSubarray(upsets, { minLength: upsets.length });
  const upsetPlan = fc.sample(fc.noBias(rounds), CALLS / CALLS_PER_UPSET).flat();
  let upsetting = Promise.resolve();
  const upset = async () => {
    await upsetPlan.pop()();
    // These need code that is loaded late, a thread, and room for a result.
    expect(textOf(await host.call("facade__run", { code: "return 6 * 7" }))).toBe("42");
    const big = await host.call("s1__big", { id: `big-${upsetPlan.length}`, size: BIG_CHARS });
    expect(textOf(big)).toMatch(/stored as res_.*xxxx/s);
    const end = await host.call("facade__result", { handle: /res_\w+/.exec(textOf(big))[0], offset: BIG_CHARS - 2 });
    expect(textOf(end)).toMatch(/^xx\n.*the end/);
  };
  const pause = async () => {
    host.child.kill("SIGSTOP");
    await sleep(SPARED_TIMEOUT_MS + 200);
    host.child.kill("SIGCONT");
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
      if ((firstId + index) % CALLS_PER_PAUSE === CALLS_PER_PAUSE / 4) await pause();
      if (index % CALLS_PER_UPSET === 0) {
        upsetting = upsetting.then(upset);
        await upsetting;
      }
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
  expect(ran).not.toContain("denied");
  const failures = outcomes.filter(({ result }) => result.isError);
  expect(failures.filter(({ server }) => server < SPARED).map(({ result }) => textOf(result))).toEqual([]);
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
  expect(host.stderr).toMatch(/results cannot be saved.*ENOSPC/);
  await expect.poll(() => mocks.flatMap((mock) => mock.pids()).filter(isRunning)).toEqual([]);
});
