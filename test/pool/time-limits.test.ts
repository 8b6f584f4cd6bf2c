// The gateway runs in this process, where the clock can be moved. The servers are real processes.
import { afterEach, expect, test, vi } from "vitest";
import { jsonOf, textOf } from "../support/host.ts";
import { startPool } from "../support/pool.ts";
import { sandbox } from "../support/sandbox.ts";

const LIMIT_MS = 1_000_000;

afterEach(() => vi.useRealTimers().restoreAllMocks());

/** A running server with a call that stays open until `finish`, which gives the call's result. */
async function withOpenCall(options) {
  const box = sandbox();
  const [mock, gate] = [box.mock(), box.gate()];
  box.configure({ mock: { upstream: mock.upstream, callTimeoutMs: LIMIT_MS } });
  const host = await startPool(box)(options);
  await host.call("mock__echo");
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "Date"], shouldAdvanceTime: true });
  const startedAt = Date.now() / 1000 - process.uptime();
  vi.spyOn(process, "uptime").mockImplementation(() => Date.now() / 1000 - startedAt);
  const result = host.call("mock__work", { until: gate.file });
  await expect.poll(mock.calls).toHaveLength(2);
  const finish = async () => {
    gate.open();
    return textOf(await result);
  };
  return { host, mock, finish };
}

/** Lets a share of the time limit pass, and then lets a deadline that is due expire. */
async function pass(share) {
  await vi.advanceTimersByTimeAsync(share * LIMIT_MS);
  await new Promise(setImmediate);
}

test.each([
  [0.8, /^done$/],
  [1.2, /timed out/],
])("a call that is silent for %d of its limit gives %s", async (share, expected) => {
  const { finish } = await withOpenCall();
  await pass(share);
  expect(await finish()).toMatch(expected);
});

test("progress restarts the time-out, though the host asked for none", async () => {
  const { host, mock, finish } = await withOpenCall();
  const { progressToken } = mock.calls()[1]._meta;
  for (const progress of [1, 2, 3]) {
    await pass(0.6);
    await host.call("mock__notify", { method: "notifications/progress", params: { progressToken, progress } });
  }
  expect(await finish()).toBe("done");
});

test("waiting for the user pauses the time-out", async () => {
  let answer: (result: unknown) => void;
  const { host, finish } = await withOpenCall({
    capabilities: { elicitation: {} },
    answer: () => new Promise((resolve) => (answer = resolve)),
  });
  await finish();
  const asking = host.call("mock__ask", { method: "elicitation/create", params: {} });
  await expect.poll(() => answer).toBeDefined();
  await pass(3);
  answer({ action: "accept" });
  expect(jsonOf(await asking)).toEqual({ action: "accept" });
});

test.each([0.5, 3])("a host that is backed up for %d of the limit costs a server none of its time", async (share) => {
  const { host, finish } = await withOpenCall();
  host.output.pause();
  const backlog = host.call("mock__big", { size: 20_000_000 });
  await expect.poll(() => host.backpressure.isCongested).toBe(true);
  await pass(share);
  host.output.resume();
  await backlog;
  await pass(0.8);
  expect(await finish()).toBe("done");
});
