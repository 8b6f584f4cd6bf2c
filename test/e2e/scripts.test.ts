import { describe, expect, test } from "vitest";
import { jsonOf, textOf, withMock } from "../support/host.ts";
import { sandbox } from "../support/sandbox.ts";

async function scripting(options) {
  const { host, mock } = await withMock(options);
  return { host, mock, run: (code) => host.call("facade__run", { code }) };
}

test("a script loops over calls, and only what it returns and logs comes back", async () => {
  const { run } = await scripting({ settings: { maxResultChars: 500 } });
  const result = await run(`
    const echoes = await Promise.all([1, 2, 3].map((n) => call("mock__echo", { n })));
    const text = await call("mock__big", { size: 100000 });
    const { id } = await call("mock__raw", { result: '{"content":[],"structuredContent":{"id":9007199254740993}}' });
    console.log("seen", echoes[0]);
    return [echoes.reduce((sum, { n }) => sum + n, 0), text.length, String(id), (await discover("echo")).split("(")[0], "é😀\\0."];`);
  expect(jsonOf(result)).toEqual([6, 100000, "9007199254740993", "mock__echo", "é😀\0."]);
  expect(result.content[1].text).toBe('Log:\nseen {"n":1}');
});

test("a tool's error can be caught, and an uncaught one gives the line and the calls made", async () => {
  const { run } = await scripting();
  const failing = `call("mock__raw", { result: '{"content":[{"type":"text","text":"no luck"}],"isError":true}' })`;
  expect(textOf(await run(`try { await ${failing} } catch (error) { return error.message }`))).toBe("no luck");
  const result = await run(`await call("mock__count");\n\nawait ${failing}`);
  expect(result.isError).toBe(true);
  expect(textOf(result)).toMatch(/line 3: Error: no luck.*1\. mock__count \{\}: ok.*2\. mock__raw .*failed/s);
});

test("it has no way out", async () => {
  const { run } = await scripting();
  const names = ["process", "require", "fetch", "setTimeout", "std", "os", "WebAssembly"];
  expect(
    jsonOf(
      await run(
        `const outer = call.constructor("return globalThis")(); return ${JSON.stringify(names)}.filter((name) => name in outer)`,
      ),
    ),
  ).toEqual([]);
  expect((await run('return await import("node:fs")')).isError).toBe(true);
  expect(textOf(await run('return await call("facade__run", { code: "" })'))).toContain("cannot run another script");
});

test.each(["return 1", "throw 1", "globalThis.big = new Uint8Array(5e7)"])(
  "a script finds nothing of the one before it, which ended with: %s",
  async (end) => {
    const { run } = await scripting();
    const look = `return [typeof left, [].left, typeof Array.from, "7" + 1, Symbol.for("a") in Object, await call("mock__echo", { n: 1 })]`;
    const asNew = await run(look);
    expect(jsonOf(asNew)).toEqual(["undefined", null, "function", "71", false, { n: 1 }]);
    await run(`
      await call("mock__echo", { quoted: "7" });
      console.log("x".repeat(20000));
      globalThis.left = Array.prototype.left = Object[Symbol.for("a")] = 1;
      globalThis.call = Array.from = Math.random = __exact["+"] = undefined;
      ${end}`);
    expect(await run(look)).toEqual(asNew);
    expect((await run('console.log("mine")')).content[1].text).toBe("Log:\nmine");
    expect(await run("return Math.random()")).not.toEqual(await run("return Math.random()"));
  },
);

test("the answer to a call made while a script is being ended does not reach the next script", async () => {
  const { run } = await scripting();
  await run(`
    Object.prototype.toJSON = function () {
      delete Object.prototype.toJSON;
      call("mock__echo", { from: "before" });
      return this;
    };
    return 1;`);
  expect(jsonOf(await run('return await call("mock__echo", { from: "now" })'))).toEqual({ from: "now" });
});

test("scripts that run at once, round after round, each get their own answers", async () => {
  const { run } = await scripting();
  for (const round of [0, 10, 20]) {
    const numbers = [1, 2, 3, 4, 5, 6].map((n) => round + n);
    const results = await Promise.all(numbers.map((n) => run(`return (await call("mock__echo", { n: ${n} })).n`)));
    expect(results.map(jsonOf)).toEqual(numbers);
  }
});

describe("its limits", () => {
  test.each([
    ["let a;\nlet b = (;", /line 2: SyntaxError/],
    ["\nnull.x", /line 2: TypeError/],
    ["throw null", /threw null/],
    ['return { a: call("mock__count") }', /await is missing/],
    ['await call("mock__count", {}, "id")', /nothing more/],
    ["await new Promise(() => {})", /can never happen/],
    ["const f = () => f() + 1; f()", /stack/],
    ["const all = []; for (;;) all.push(new Uint8Array(1e7))", /out of memory/],
    ["const all = []; for (;;) all.push({ n: all.length })", /out of memory/],
    ['for (;;) await call("mock__count")', /more than 1000 calls.*960 more/s],
    ['return "x".repeat(40e6)', /returned more than/],
  ])("end %j with the cause", async (code, cause) => {
    const { run } = await scripting();
    expect(textOf(await run(code))).toMatch(cause);
    expect(textOf(await run("return 1"))).toBe("1");
  });

  test("hold its memory to 256 MB", async () => {
    const { run } = await scripting();
    const megabytes = jsonOf(
      await run("const all = []; try { for (;;) all.push(new Uint8Array(1e7)) } catch { return all.length * 10 }"),
    );
    expect(megabytes).toBeGreaterThan(150);
    expect(megabytes).toBeLessThan(270);
  });

  test("count computing and not waiting, and block nothing else", async () => {
    const { run, host, mock } = await scripting();
    const gate = sandbox().gate();
    const waiting = run(`return await call("mock__work", ${JSON.stringify({ until: gate.file })})`);
    await expect.poll(mock.calls).toHaveLength(1);
    const computing = run("\nfor (;;) try { for (;;); } catch {}");
    expect(await Promise.race([computing, host.call("mock__count").then(textOf)])).toBe("1");
    expect(textOf(await computing)).toContain("computed for more than 10 s");
    gate.open();
    expect(textOf(await waiting)).toBe("done");
  });

  test("put a long answer in the store, and cut a long log", async () => {
    const { run, host } = await scripting();
    const result = await run(
      'for (let n = 0; n < 1e5; n++) console.log("line"); return Array.from({ length: 1e5 }, (_, n) => n)',
    );
    expect(textOf(result).length).toBeLessThan(15_000);
    expect(
      jsonOf(await host.call("facade__result", { handle: /res_\w+/.exec(textOf(result))[0], select: "[-1]" })),
    ).toBe(99_999);
  });
});

test("cancelling it cancels its calls, of which only a few run at once", async () => {
  const { host, mock } = await scripting();
  const code = 'await Promise.all(Array.from({ length: 50 }, () => call("mock__hang")))';
  host.send({ id: "s", method: "tools/call", params: { name: "facade__run", arguments: { code } } });
  await expect.poll(mock.calls).toHaveLength(8);
  host.send({ method: "notifications/cancelled", params: { requestId: "s" } });
  await expect.poll(() => mock.seen("notifications/cancelled")).toHaveLength(8);
  await host.call("mock__echo");
  expect(mock.calls()).toHaveLength(9);
});

test("what it doesn't await still finishes, and a failure that it never saw is reported", async () => {
  const { run, mock } = await scripting();
  const code = `call("mock__nothing");
    await call("mock__work");
    [1, 2].forEach(async () => { await call("mock__echo"); await call("mock__count"); });
    return "a\\0b"`;
  expect(textOf(await run(code))).toMatch(/^a\0b\n.*not awaited failed: Unknown tool/);
  expect(mock.calls()).toHaveLength(5);
});

test("a declined confirmation ends it", async () => {
  const { run, host } = await scripting({
    settings: { confirm: ["count"] },
    capabilities: { elicitation: {} },
    answer: () => ({ action: "decline" }),
  });
  expect(textOf(await run('for (;;) await call("mock__count").catch(() => {})'))).toContain("declined");
  expect(host.heard("elicitation/create")).toHaveLength(1);
});
