import { existsSync, statSync, utimesSync } from "node:fs";
import { expect, test } from "vitest";
import { startHost, textOf, withMock } from "../support/host.ts";
import { sandbox } from "../support/sandbox.ts";

const settings = { maxResultChars: 4000 };
const handleIn = (result) => /res_\w+/.exec(textOf(result))[0];
const MAP = Object.fromEntries(Array.from({ length: 100_001 }, (_, n) => [`k${n}`, n]));
const structured = (json) => ({ result: `{"content":[],"structuredContent":${json}}` });

test("a result with more members than can be indexed is stored, selected from and given to scripts", async () => {
  const { host } = await withMock({ settings });
  const args = structured(JSON.stringify(MAP));
  const answer = await host.call("mock__raw", args);
  expect(textOf(answer)).toContain("99961 more keys");
  expect(textOf(await host.call("facade__result", { handle: handleIn(answer), select: "length(@)" }))).toBe("100001");
  expect(textOf(await host.tool("call", { tool: "mock__raw", args, select: "k100000" }))).toBe("100000");
  const code = `const map = {}; for (let n = 0; n <= 1e5; n++) map["k" + n] = n;
    const result = JSON.stringify({ content: [{ type: "text", text: JSON.stringify(map) }] });
    return (await call("mock__raw", { result })).k100000`;
  expect(textOf(await host.call("facade__run", { code }))).toBe("100000");
});

test("a result that is nested too deep for select can still be read", async () => {
  const { host } = await withMock({ settings });
  const args = structured(`{"a":${"[".repeat(9000)}7${"]".repeat(9000)}}`);
  const handle = handleIn(await host.tool("call", { tool: "mock__raw", args, select: "a" }));
  expect(textOf(await host.call("facade__result", { handle, grep: "7" }))).toContain("[7]");
});

test("a huge result is read under a heap that is smaller than it", async () => {
  const { host } = await withMock({ settings, nodeArgs: ["--max-old-space-size=32"] });
  const handle = handleIn(await host.call("mock__big", { size: 40e6 }));
  expect(textOf(await host.call("facade__result", { handle, offset: 40e6 - 2 }))).toMatch(/^xx\n.*the end/);
});

test("a pattern that runs away holds up no other request", async () => {
  const { host } = await withMock({ settings });
  const handle = handleIn(await host.call("mock__big", { size: 5000 }));
  let isOver = false;
  const slow = host.call("facade__result", { handle, grep: "(x+)+y" }).finally(() => (isOver = true));
  for (let round = 0; round < 10; round++) await host.call("facade__result", { handle, limit: 1 });
  expect(isOver).toBe(false);
  expect(textOf(await slow)).toContain("longer than");
});

test("expired results go even after the shortest of sessions", async () => {
  const box = sandbox();
  box.configure({});
  const file = box.write(`facade-home/results/res_${"a".repeat(12)}.json`, "{}");
  utimesSync(file, 0, 0);
  // The exit waits only a moment for the sweep, which a busy machine may miss.
  const isKeptAfterSession = async () => {
    await (await startHost(box)).close();
    return existsSync(file);
  };
  await expect.poll(isKeptAfterSession).toBe(false);
});

test("expired results go without a new one, and those from a clock that was ahead count as old", async () => {
  const { box, host } = await withMock({ settings });
  const dated = (name, hours) => {
    const file = box.write(`facade-home/results/res_${name.repeat(12)}.json`, '{"texts":["kept"]}');
    const date = new Date(Date.now() + hours * 3_600_000);
    utimesSync(file, date, date);
    return file;
  };
  const [expired, ahead] = [dated("a", -25), dated("b", 500)];
  await host.call("mock__echo", {});
  await expect.poll(() => existsSync(expired)).toBe(false);
  await expect.poll(() => statSync(ahead).mtimeMs < Date.now()).toBe(true);
  expect(textOf(await host.call("facade__result", { handle: `res_${"b".repeat(12)}` }))).toBe("kept");
});
