import { expect, test } from "vitest";
import { run, startHost, textOf } from "../support/host.ts";
import { sandbox } from "../support/sandbox.ts";

test("a profile serves the entries that name it and those that name none", async () => {
  const box = sandbox();
  const { upstream } = box.mock();
  box.configure({
    $profiles: { one: {}, two: {} },
    common: { upstream },
    first: { upstream, profiles: ["one"] },
    pasted: { ...upstream, profiles: ["two"] },
    bad: { upstream, profiles: ["two"], oops: 1 },
  });
  const served = async (...args) =>
    JSON.parse((await run(box, ["status", "--json", ...args])).stdout).servers.map(({ name }) => name);
  expect(await served("--profile", "one")).toEqual(["common", "first"]);
  expect(await served("--profile", "two", "--only", "pasted,first")).toEqual(["pasted"]);
  expect(await served()).toEqual(["common", "first", "pasted", "bad"]);
});

test("a profile's rules only narrow, and its used starts only the servers that it names", async () => {
  const box = sandbox();
  const [a, b] = [box.mock(), box.mock()];
  box.configure({
    $profiles: { ci: { allow: ["count", "echo", "work"], deny: ["b__count"], used: ["a__count"], readOnly: false } },
    a: { upstream: a.upstream, allow: ["count", "env", "work"], used: ["work"] },
    b: { upstream: b.upstream },
    c: { upstream: box.mock().upstream, readOnly: true },
  });
  const host = await startHost(box, { args: ["--profile", "ci"] });
  expect(await host.listed()).toEqual(["a__work", "a__count", "discover", "describe", "call"]);
  expect(b.pids()).toEqual([]);
  expect(textOf(await host.call("a__count"))).toBe("1");
  for (const tool of ["a__echo", "a__env", "b__count", "c__count"])
    expect(textOf(await host.call(tool))).toContain("not allowed");
});

test("an undeclared or broken profile exits 1, serves nothing after a reload, and costs no other profile", async () => {
  const box = sandbox();
  const mock = { upstream: box.mock().upstream };
  box.configure({ $profiles: { codex: {}, bad: { denny: [] } }, mock });
  expect(await run(box, ["--profile", "codx"])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('"codex"?'),
  });
  expect(await run(box, ["--profile", "bad"])).toMatchObject({ status: 1, stderr: expect.stringContaining('"deny"?') });
  const host = await startHost(box, { args: ["--profile=codex"] });
  expect(textOf(await host.call("mock__count"))).toBe("1");
  box.configure({ mock });
  expect((await host.call("mock__count")).isError).toBe(true);
  box.configure({ $profiles: { codex: {} }, mock });
  expect((await host.call("mock__count")).isError).toBeUndefined();
});
