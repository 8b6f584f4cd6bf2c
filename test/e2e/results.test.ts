import { readdirSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { jsonOf, startHost, textOf, withMock } from "../support/host.ts";
import { realServer } from "../support/real-servers.ts";
import { sandbox, tool } from "../support/sandbox.ts";

const IMAGE = { type: "image", mimeType: "image/png", data: "A".repeat(50_000) };
const ROWS = { rows: Array.from({ length: 2000 }, (_, id) => ({ id, title: `row ${id}` })) };
const text = (value) => ({ type: "text", text: value });
const raw = (result) => ({ result: JSON.stringify(result) });
const handleIn = (result) => /res_\w+/.exec(result.content[0].text)[0];
const selecting = (host, result, select) => host.tool("call", { tool: "mock__raw", args: raw(result), select });

describe("select", () => {
  test("picks from JSON text, structured content, and a file that a real server wraps", async () => {
    const box = sandbox();
    const path = box.write("files/rows.json", '{"rows":[{"id":9007199254740993},{"id":10},{"id":9}]}');
    box.configure({ mock: { upstream: box.mock().upstream }, files: { upstream: realServer("filesystem", box.dir) } });
    const host = await startHost(box);
    expect(await selecting(host, { content: [text(JSON.stringify(ROWS))] }, "rows[?id==`7`].title")).toEqual({
      content: [text('["row 7"]')],
    });
    expect(jsonOf(await selecting(host, { content: [text("prose")], structuredContent: ROWS }, "rows[0].id"))).toBe(0);
    const picked = await host.tool("call", {
      tool: "files__read_text_file",
      args: { path },
      select: "[rows[0].id, sort(rows[1:].id)]",
    });
    expect(textOf(picked)).toBe("[9007199254740993,[9,10]]");
  });

  test.each(["rows[", "lenght(rows)", "length(rows, rows)", 'rows[?title!="x"]', "pad_left('a', `400000000`)"])(
    "refuses %s before the tool runs",
    async (select) => {
      const { host, mock } = await withMock();
      expect(textOf(await selecting(host, {}, select))).toContain("not valid JMESPath");
      expect(mock.calls()).toEqual([]);
    },
  );

  test.each([
    [JSON.stringify(ROWS), "rows[].{a: nmae}", /matched nothing.*rows: \[2000 × \{id: 0, title/s],
    [JSON.stringify(ROWS), "abs(rows)", /"select" failed/],
    [JSON.stringify(ROWS), `[@,@]${"|[@,@][]".repeat(40)}`, /builds far more/],
    ["just words", "rows", /not JSON.*just words/s],
  ])("loses nothing when it picks nothing (%#)", async (body, select, explanation) => {
    const { host, mock } = await withMock();
    const answer = await selecting(host, { content: [text(body)] }, select);
    expect([textOf(answer), answer.isError]).toEqual([expect.stringMatching(explanation), undefined]);
    expect((await host.call("facade__result", { handle: handleIn(answer), limit: 10 })).content[0].text).toBe(
      body.slice(0, 10),
    );
    expect(mock.calls()).toHaveLength(1);
  });

  test("leaves a tool's error as it is", async () => {
    const { host } = await withMock();
    expect(await selecting(host, { content: [text("no")], isError: true }, "rows")).toEqual({
      content: [text("no")],
      isError: true,
    });
  });
});

describe("maxResultChars", () => {
  const settings = { maxResultChars: 1000, used: ["raw"] };

  test.each([
    [[], "mock__raw"],
    [["--server", "mock"], "raw"],
  ])("bounds text and structured content, and leaves images whole (%j)", async (args, name) => {
    const { host } = await withMock({
      args,
      settings,
      options: { tools: [tool("raw", { outputSchema: { type: "object" } })] },
    });
    expect((await host.result("tools/list")).tools[0].outputSchema).toBeUndefined();
    const small = { content: [text("x".repeat(1000)), IMAGE] };
    expect(await host.tool(name, raw(small))).toEqual(small);

    for (const content of [[text(JSON.stringify(ROWS)), IMAGE], [IMAGE]]) {
      const answer = await host.tool(name, raw({ content, structuredContent: ROWS }));
      expect(answer).toEqual({
        content: [text(expect.stringContaining(`${JSON.stringify(ROWS).length} characters`)), IMAGE],
      });
      expect(answer.content[0].text.length).toBeLessThanOrEqual(1000);
      const read = async (more) => textOf(await host.call("facade__result", { handle: handleIn(answer), ...more }));
      expect(await read({ select: "rows[-1].title" })).toBe('"row 1999"');
      expect(await read({ grep: "ROW 1234" })).toContain('"id":1234');
      expect((await read({ limit: 99_999 })).length).toBeLessThanOrEqual(1000);
    }
  });

  test("grep says what it may have missed in a very long line, and only for a pattern that can span it", async () => {
    const { host } = await withMock({ settings });
    const handle = handleIn(await host.call("mock__raw", raw({ content: [text(`a${"-".repeat(5e6)}b-a-b`)] })));
    const blocks = async (grep) =>
      (await host.call("facade__result", { handle, grep })).content.map(({ text }) => text);
    const note = expect.stringContaining("may be missed");
    expect(await blocks("a-{9,}b")).toEqual(['No line matches "grep".', note]);
    expect(await blocks("a.*b")).toEqual([expect.stringContaining("b-a-b"), note]);
    expect(await blocks("a\\d+b")).toEqual(['No line matches "grep".']);
  });

  test("bounds a JSON-RPC error too, and takes select beside a handle", async () => {
    const { host } = await withMock({ settings });
    const error = await host
      .call("mock__raw", { error: JSON.stringify({ code: 7, message: "x".repeat(9000) }) })
      .catch((thrown) => thrown);
    expect([error.code, error.message.length < 1000]).toEqual([7, true]);
    const handle = handleIn(await host.call("mock__raw", raw({ content: [], structuredContent: ROWS })));
    for (const rest of [{ args: { handle } }, { handle }]) {
      expect(jsonOf(await host.tool("call", { tool: "facade__result", select: "rows[-1].id", ...rest }))).toBe(1999);
    }
  });

  test("paging a stored result rebuilds it exactly", async () => {
    const { host } = await withMock({ settings });
    const body = fc
      .array(fc.oneof(fc.string({ unit: "binary" }), fc.constantFrom("\n", "\r\n", "😀", "\ud83d", '"')), {
        minLength: 1,
      })
      .map((parts) => `.${parts.join("")}`);
    await fc.assert(
      fc.asyncProperty(body, fc.integer({ min: 100, max: 2000 }), async (piece, limit) => {
        const whole = piece.repeat(Math.ceil(1500 / piece.length));
        const handle = handleIn(await host.call("mock__raw", raw({ content: [text(whole)] })));
        let rebuilt = "";
        for (let offset = "0"; offset; ) {
          const [page, trailer] = (await host.call("facade__result", { handle, offset, limit })).content;
          rebuilt += page.text;
          offset = /Next offset: (\d+)/.exec(trailer.text)?.[1];
        }
        expect(rebuilt).toBe(whole);
      }),
      { numRuns: 40 },
    );
  });

  test("the store is private, shared by gateways, and says when a handle has expired", async () => {
    const { box, host } = await withMock({ settings });
    const store = async () => handleIn(await host.call("mock__big", { size: 5000 }));
    const handle = await store();
    const file = join(box.home, "results", `${handle}.json`);
    expect(statSync(file).mode & 0o077).toBe(0);
    const other = await startHost(box);
    expect((await other.call("facade__result", { handle })).isError).toBeUndefined();
    utimesSync(file, new Date(0), new Date(0));
    for (const gone of [handle, "../catalogs/mock"])
      expect(textOf(await other.call("facade__result", { handle: gone }))).toContain("expired");
    const next = await store();
    await expect.poll(() => readdirSync(join(box.home, "results"))).toEqual([`${next}.json`]);
  });

  test("a result that cannot be saved is still there to read", async () => {
    const { box, host } = await withMock({ settings });
    box.write("facade-home/results", "a file in the folder's place");
    const handle = handleIn(await host.call("mock__big", { size: 5000 }));
    expect((await host.call("facade__result", { handle, offset: 4997 })).content[0].text).toBe("xxx");
  });
});
