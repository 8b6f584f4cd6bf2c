import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { ownTextOf, startHost } from "../support/host.ts";
import { isRunning } from "../support/sandbox.ts";
import { sharingSandbox } from "../support/sharing.ts";

const WINDOWS = 20;
const SERVERS = 10;
const CALLS_A_WINDOW = 150;
const CALLS_BETWEEN_FAULTS = 60;
const PAUSE_MS = 400;

function signal(pid, name) {
  if (pid && isRunning(pid)) process.kill(pid, name);
}

test("while windows, servers and the broker are killed and paused, nothing crosses, runs twice or is left", {
  timeout: 300_000,
}, async () => {
  const mocks = [];
  const { box, brokers, left } = sharingSandbox(mocks);
  for (let n = 0; n < SERVERS; n++) mocks.push(box.mock());
  const entries = mocks.map(({ upstream }, n) => [
    `s${n}`,
    { upstream, share: n % 2 ? "user" : "project", maxConcurrent: n % 3 ? null : 2 },
  ]);
  box.configure(Object.fromEntries(entries));
  const dice = fc.sample(fc.nat(), { seed: 14, numRuns: 4 * WINDOWS * CALLS_A_WINDOW, unbiased: true });
  const pick = (items) => items[dice.pop() % items.length];

  const strays = [];
  const answerOf = (window, { params }) => {
    if (!params.message.startsWith(`${window}/`)) strays.push(params.message);
    return { action: "accept", content: { id: params.message } };
  };
  const open = (window) =>
    startHost(box, {
      modern: window % 2 === 1,
      capabilities: { elicitation: {} },
      answer: (request) => answerOf(window, request),
    });
  const hosts = await Promise.all(Array.from({ length: WINDOWS }, (_, window) => open(window)));

  const pause = (pid) => {
    signal(pid, "SIGSTOP");
    setTimeout(signal, PAUSE_MS, pid, "SIGCONT");
  };
  const kill = (pid) => signal(pid, "SIGKILL");
  const victims = [
    () => pick(hosts).child.pid,
    () => pick(hosts).child.pid,
    () => pick(mocks).pids().at(-1),
    () => pick(mocks).pids().at(-1),
    () => brokers()[0],
  ];
  let mostBrokers = 0;
  const watcher = setInterval(() => (mostBrokers = Math.max(mostBrokers, brokers().length)), 10);
  onTestFinished(() => clearInterval(watcher));

  let made = 0;
  const outcomes = [];
  const callOnce = async (window, id) => {
    const asks = dice.pop() % 5 === 0;
    const args = asks
      ? { method: "elicitation/create", params: { message: id }, id }
      : { id, everyMs: dice.pop() % 10 };
    const params = { name: `s${dice.pop() % SERVERS}__${asks ? "ask" : "work"}`, arguments: args };
    let result = await hosts[window].result("tools/call", params);
    while (result.resultType === "input_required") {
      const inputResponses = Object.fromEntries(
        Object.entries(result.inputRequests).map(([key, request]) => [key, answerOf(window, request)]),
      );
      result = await hosts[window].result("tools/call", {
        ...params,
        inputResponses,
        requestState: result.requestState,
      });
    }
    return result;
  };
  await Promise.all(
    hosts.map(async (_, window) => {
      for (let n = 0; n < CALLS_A_WINDOW; n++) {
        if (++made % CALLS_BETWEEN_FAULTS === 0) pick([kill, pause])(pick(victims)());
        const id = `${window}/${n}`;
        const result = await Promise.race([callOnce(window, id), hosts[window].exited.then(() => undefined)]);
        if (result) outcomes.push({ id, result });
        else hosts[window] = await open(window);
      }
    }),
  );

  const answered = outcomes.filter(({ result }) => !result.isError && !ownTextOf(result).includes("error"));
  for (const { id, result } of answered)
    expect([id, JSON.stringify({ action: "accept", content: { id } })]).toContain(ownTextOf(result));
  expect(answered.length).toBeGreaterThan((WINDOWS * CALLS_A_WINDOW) / 2);
  expect(answered.filter(({ result }) => ownTextOf(result).includes("accept")).length).toBeGreaterThan(20);
  expect(outcomes.length).toBeGreaterThan(answered.length);
  const effects = mocks.flatMap((mock) => mock.calls()).map((call) => call.arguments.id);
  expect(new Set(effects).size).toBe(effects.length);
  expect([strays, mostBrokers]).toEqual([[], 1]);
  expect(hosts.flatMap((host) => host.unasked.filter(({ method }) => !method))).toEqual([]);
  expect(hosts.map((host) => host.stderr).join("")).not.toContain("runs it alone");
  for (const host of hosts) host.child.kill("SIGKILL");
  await expect.poll(left).toEqual([]);
});
