import { describe, expect, test } from "vitest";
import { jsonOf, run, startHost, textOf, warm, withMock } from "../support/host.ts";
import { sandbox, tool } from "../support/sandbox.ts";

const META_TOOLS = ["discover", "describe", "call"];

describe("the command", () => {
  test("prints its help and version", async () => {
    expect((await run(sandbox(), ["--help"])).stdout).toContain("--server NAME");
    expect((await run(sandbox(), ["--version"])).stdout).toMatch(/^\d+\.\d+\.\d+\n$/);
  });

  test("exits 1 with file, line and cause for an unreadable config", async () => {
    const box = sandbox();
    const file = box.configure('{\n  "a": {},\n  "b" {}\n}');
    expect(await run(box, [])).toMatchObject({ status: 1, stdout: "", stderr: expect.stringContaining(`${file}:3`) });
  });

  test("exits 1 and lists the servers for an unknown --server, and 2 for an unknown option", async () => {
    const box = sandbox();
    box.configure({ acme: { upstream: box.mock().upstream } });
    expect(await run(box, ["--server", "zzz"])).toMatchObject({ status: 1, stderr: expect.stringContaining("acme") });
    expect(await run(box, ["--sever", "acme"])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("--sever"),
    });
  });

  test("answers what was piped in before stdin ended", async () => {
    const box = sandbox();
    box.configure({ mock: { upstream: box.mock().upstream } });
    const input = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name: "mock__count" } });
    const { status, stdout } = await run(box, [], { input });
    expect([status, textOf(JSON.parse(stdout).result)]).toEqual([0, "1"]);
  });
});

describe("bad input", () => {
  test("a bad entry and a failed upstream cost only themselves", async () => {
    const box = sandbox();
    box.configure({
      misspelt: { upstream: box.mock().upstream, denny: ["x"] },
      missing: { upstream: { command: "no-such-program" }, used: ["*"] },
      unset: { upstream: { command: "${NO_SUCH_VARIABLE}" }, used: ["*"] },
      good: { upstream: box.mock().upstream, used: ["echo", "ecko"] },
    });
    const host = await startHost(box);
    expect(await host.listed()).toEqual(["good__echo", ...META_TOOLS]);
    expect(textOf(await host.call("misspelt__echo"))).toMatch(/facade\.servers\.json:\d+.*"deny"/);
    expect(textOf(await host.call("missing__echo"))).toMatch(/"missing".*"no-such-program" was not found/);
    expect(textOf(await host.call("unset__echo"))).toMatch(/"unset".*NO_SUCH_VARIABLE/);
    expect(await host.discover({ query: "echo" })).toMatch(
      /^good__echo.*# missing is down.*# unset is down.*# misspelt is down/s,
    );
    for (const word of ["denny", "no-such-program", '"ecko" in "used"'])
      await expect.poll(() => host.stderr).toContain(word);
  });

  test.each([
    ["{not json", null, -32700],
    ["hello", null, -32700],
    ['{"jsonrpc":"2.0","id":9,"method":"ping","params":{,}}', 9, -32700],
    ["[]", null, -32600],
    ['{"id":9,"method":"ping"}', 9, -32600],
    ['{"jsonrpc":"2.0","id":9}', 9, -32600],
    ['{"jsonrpc":"2.0","id":{},"method":"ping"}', null, -32600],
    ['{"jsonrpc":"2.0","id":9,"method":"ping","params":[1]}', 9, -32600],
    ['{"jsonrpc":"2.0","id":9,"method":"constructor"}', 9, -32601],
    ['{"jsonrpc":"2.0","id":9,"method":"tools/call"}', 9, -32602],
    ['{"jsonrpc":"2.0","id":9,"method":"resources/read","params":{"uri":1}}', 9, -32602],
  ])("%s is refused, and the gateway stays up", async (line, id, code) => {
    const { host } = await withMock();
    const reply = host.replyTo(id);
    host.write(line);
    expect((await reply).error.code).toBe(code);
    expect(await host.result("ping")).toEqual({});
  });

  test("a batch is answered as a batch", async () => {
    const { host } = await withMock({ version: "2025-03-26" });
    host.write(
      '[{"jsonrpc":"2.0","id":"a","method":"ping"},{"jsonrpc":"2.0","method":"x"},{"jsonrpc":"2.0","id":"b","method":"y"}]',
    );
    await expect
      .poll(() => host.unasked)
      .toMatchObject([
        [
          { id: "a", result: {} },
          { id: "b", error: { code: -32601 } },
        ],
      ]);
  });

  test("a wrong name gets suggestions and runs nothing", async () => {
    const { host, mock } = await withMock({ options: { tools: [tool("create_issue"), tool("close_issue")] } });
    for (const name of [
      "mock__create_isue",
      "mok__create_issue",
      "mock.create_issue",
      "mcp__facade__mock__create_issue",
    ]) {
      expect(await host.call(name)).toMatchObject({
        isError: true,
        content: [{ text: expect.stringContaining("Did you mean mock__create_issue") }],
      });
    }
    await expect(host.tool("mock__nothing")).rejects.toMatchObject({
      code: -32602,
      message: expect.stringContaining("discover"),
    });
    expect(mock.calls()).toEqual([]);
  });
});

describe("names", () => {
  test("a bare name works only when exactly one server has it and all catalogs are known", async () => {
    const box = sandbox();
    const servers = { a: ["own", "common"], b: ["common"] };
    box.configure(
      Object.fromEntries(
        Object.entries(servers).map(([label, names]) => [
          label,
          { upstream: box.mock({ label, tools: names.map((name) => tool(name)) }).upstream },
        ]),
      ),
    );
    const host = await startHost(box);
    await host.discover({ server: "a" });
    expect(textOf(await host.call("own"))).toContain("Did you mean a__own");
    await host.discover();
    expect(jsonOf(await host.call("OWN"))).toMatchObject({ label: "a", ran: "own" });
    expect(textOf(await host.call("common"))).toMatch(/ambiguous.*a__common, b__common/);
  });

  test("odd, long and colliding names are all listed and all routed", async () => {
    const box = sandbox();
    const names = ["a.b", "a/b", "a_b", "A_B", "_5x", "b__c", "c", `${"n".repeat(60)}1`, `${"n".repeat(60)}2`];
    const labels = ["a", "a__b", "My Server with a very long name"];
    box.configure(
      Object.fromEntries(
        labels.map((label) => [
          label,
          { upstream: box.mock({ label, tools: names.map((name) => tool(name)) }).upstream, used: ["*"] },
        ]),
      ),
    );
    const host = await startHost(box);
    const expected = labels.flatMap((label) => names.map((ran) => ({ label, ran, args: {} })));
    const listed = (await host.listed()).slice(0, -3);
    expect(await Promise.all(listed.map(async (name) => jsonOf(await host.tool(name))))).toEqual(expected);
    const found = await Promise.all(labels.map((server) => host.discover({ server })));
    const shown = found.flatMap((text) => text.split("\n").map((line) => line.split("(")[0]));
    expect(await Promise.all(shown.map(async (name) => jsonOf(await host.call(name))))).toEqual(expected);
  });

  test("under --server, a tool named like a meta-tool doesn't shadow it, and no other entry is touched", async () => {
    const box = sandbox();
    box.configure({
      acme: { upstream: box.mock({ tools: [tool("call")] }).upstream, used: ["*"] },
      other: { upstream: {}, used: 5 },
    });
    const host = await startHost(box, { args: ["--server", "acme"] });
    expect(await host.listed()).toEqual(["acme__call", ...META_TOOLS]);
    expect([jsonOf(await host.tool("acme__call")).ran, jsonOf(await host.call("call")).ran]).toEqual(["call", "call"]);
    expect(host.stderr).toBe("");
  });
});

describe("the meta-tools", () => {
  const search = tool("search", {
    description: "Searches the docs. It takes a while.",
    inputSchema: { type: "object", properties: { q: { type: "string", default: "x" } }, required: ["q"] },
    annotations: { readOnlyHint: true },
  });

  test("carry the annotations that hosts act on, and name the servers", async () => {
    const { host } = await withMock({ settings: { description: "team wiki" } });
    const { tools } = await host.result("tools/list");
    expect(tools.map((each) => each.annotations?.readOnlyHint)).toEqual([true, true, undefined]);
    expect(tools.map((each) => each._meta["anthropic/alwaysLoad"])).toEqual([true, true, true]);
    expect(tools[0].description).toContain("mock (team wiki)");
    expect(tools[2].inputSchema.properties.args).toMatchObject({ type: "object", additionalProperties: true });
    expect(tools[2].outputSchema).toBeUndefined();
  });

  test("a used tool is listed compressed, and described whole", async () => {
    const { host } = await withMock({ options: { tools: [search] }, settings: { used: ["search"] } });
    const [listed] = (await host.result("tools/list")).tools;
    expect([listed.description, listed.inputSchema.properties.q, listed.annotations]).toEqual([
      "Searches the docs.",
      { type: "string" },
      search.annotations,
    ]);
    expect(jsonOf(await host.tool("describe", { tool: "MOCK__Search" }))).toEqual({ ...search, name: "mock__search" });
  });

  test("discover pages its hits, and with no query lists the servers", async () => {
    const { host } = await withMock({ options: { tools: Array.from({ length: 13 }, (_, n) => tool(`widget_${n}`)) } });
    const first = (await host.discover({ query: "widget" })).split("\n");
    const rest = (await host.discover({ query: "widget", offset: 10 })).split("\n");
    expect(first.pop()).toBe("# 3 more: pass offset 10.");
    expect(new Set([...first, ...rest]).size).toBe(13);
    expect(await host.discover()).toContain("# mock: 13 tools");
    expect(await host.discover({ query: "zzqqxx" })).toMatch(/^# No tool matches.*Servers: mock/);
    expect(await host.discover({ server: "nope" })).toContain("Servers: mock");
    expect(await host.discover({ q: "widget" })).toContain('no parameter "q"');
  });

  test("a server's instructions are shown once, from the cache too, and at the handshake under --server", async () => {
    const box = sandbox();
    box.configure({
      mock: { upstream: box.mock({ tools: [search], instructions: "Search first.\nThen read." }).upstream },
    });
    await warm(box);
    const host = await startHost(box);
    expect(await host.discover({ query: "search" })).toContain("# mock says: Search first. Then read.");
    expect(await host.discover({ query: "search" })).not.toContain("Search first");
    expect((await host.tool("describe", { tool: "mock__search" })).content[1].text).toContain(
      "Search first.\nThen read.",
    );
    expect((await host.tool("describe", { tool: "mock__search" })).content).toHaveLength(1);
    expect((await startHost(box, { args: ["--server", "mock"] })).hello.instructions).toBe("Search first.\nThen read.");
  });
});

test("a child gets the safe base and its own variables, and nothing else", async () => {
  const box = sandbox();
  box.write(".claude.json", { mcpServers: { old: { env: { FROM_CLAUDE: "1", EXTRA: "overridden" } } } });
  box.configure({
    mock: { upstream: { ...box.mock().upstream, cwd: "..", envFrom: "claude:old", env: { EXTRA: "${GIVEN}" } } },
  });
  const host = await startHost(box, { env: { GIVEN: "value", HTTPS_PROXY: "http://127.0.0.1:1" }, cwd: box.home });
  const { env, cwd } = jsonOf(await host.call("mock__env"));
  expect(env).toMatchObject({ FROM_CLAUDE: "1", EXTRA: "value", HTTPS_PROXY: "http://127.0.0.1:1" });
  expect([env.GIVEN, cwd]).toEqual([undefined, box.dir]);
});
