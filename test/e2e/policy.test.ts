import { describe, expect, test } from "vitest";
import { run, startHost, textOf, warm, withMock } from "../support/host.ts";
import { sandbox, tool } from "../support/sandbox.ts";

const readOnly = { annotations: { readOnlyHint: true } };
const tools = [tool("getItem", readOnly), tool("peekSecret", readOnly), tool("deleteItem"), tool("listItems")];

/** Every way to ask for a tool. Each resolves to the text that came back. */
const ROUTES = {
  direct: ({ host }, name) => host.tool(name).then(textOf),
  call: ({ host }, name) => host.call(name).then(textOf),
  "a nested call": ({ host }, name) => host.tool("call", { args: { tool: name } }).then(textOf),
  facade__read: ({ host }, name) => host.call("facade__read", { tool: name }).then(textOf),
  "a script": ({ host }, name) => host.call("facade__run", { code: `return await call("${name}")` }).then(textOf),
  "the command line": ({ box }, name) => run(box, ["call", name]).then(({ stdout, stderr }) => stdout + stderr),
};

describe.each([
  ["deny", { deny: ["PEEK*"], allow: ["*"] }, "peekSecret"],
  ["deny with the prefix", { deny: ["mock__peeksecret"] }, "peekSecret"],
  ["allow", { allow: ["*item*"] }, "peekSecret"],
  ["readOnly", { readOnly: true, readTools: ["list*"] }, "deleteItem"],
])("under %s", (_, settings, refused) => {
  const start = () => withMock({ options: { tools }, settings: { used: ["*"], ...settings } });

  test("no route reaches a refused tool, in any letter case, and each reaches an allowed one", async () => {
    const setup = await start();
    for (const route of Object.values(ROUTES)) {
      for (const name of [`mock__${refused}`, `MOCK__${refused.toUpperCase()}`])
        expect(await route(setup, name)).toContain("not allowed");
      expect(await route(setup, "mock__getitem")).toContain("getItem");
    }
    expect((await setup.host.call(refused)).isError).toBe(true);
    expect(setup.mock.calls().map((call) => call.name)).toEqual(Object.keys(ROUTES).map(() => "getItem"));
  });

  test("it is absent from lists, search, suggestions and describe", async () => {
    const { host, box } = await start();
    const seen = [
      ...(await host.listed()),
      await host.discover({ server: "mock" }),
      (await host.discover({ query: refused })).replace(`matches "${refused}"`, ""),
      textOf(await host.call(`mock__${refused.slice(0, -1)}`)),
      (await run(box, ["tools"])).stdout,
    ].join("\n");
    expect(seen).toContain("getItem");
    expect(seen.toLowerCase()).not.toContain(refused.toLowerCase());
    expect((await host.tool("describe", { tool: `mock__${refused}` })).isError).toBe(true);
  });
});

describe("confirm", () => {
  const settings = { confirm: ["peek*"] };
  const capabilities = { elicitation: {} };

  test("refuses on every route where nobody can be asked, and says why", async () => {
    const setup = await withMock({ options: { tools }, settings });
    for (const route of Object.values(ROUTES))
      expect(await route(setup, "mock__peekSecret")).toMatch(/not run.*could not be asked/);
    expect(setup.mock.calls()).toEqual([]);
  });

  test.each([
    [{ action: "accept", content: { confirm: true } }, 1],
    [{ action: "accept", content: { confirm: false } }, 0],
    [{ action: "decline" }, 0],
    [{ action: "cancel" }, 0],
  ])("asks on every route, and after %j runs the tool %i times", async (reply, runs) => {
    const setup = await withMock({ options: { tools }, settings, capabilities, answer: () => reply });
    const routes = Object.values(ROUTES).slice(0, -1);
    for (const route of routes) await route(setup, "mock__peekSecret");
    expect(setup.host.heard("elicitation/create")).toHaveLength(routes.length);
    expect(setup.mock.calls()).toHaveLength(runs * routes.length);
  });

  test("doesn't outlast a change of the rules", async () => {
    const answer = async () => {
      box.configure({ mock: { upstream: mock.upstream, deny: ["peek*"] } });
      await expect.poll(() => host.discover({ server: "mock" })).not.toContain("peekSecret");
      return { action: "accept" };
    };
    const { box, host, mock } = await withMock({ options: { tools }, settings, capabilities, answer });
    expect(textOf(await host.call("mock__peekSecret"))).toContain("config changed");
    expect(mock.calls()).toEqual([]);
  });

  test("shows a modern host the tool and every argument, and runs the ones that it showed", async () => {
    const { host, mock } = await withMock({ options: { tools }, settings, capabilities, modern: true });
    const args = { padding: "x".repeat(9000), path: "/a\u202e" };
    const { inputRequests, requestState } = await host.tool("mock__peekSecret", args);
    const [[key, { params }]] = Object.entries(inputRequests);
    expect(params.message).toMatch(/mock__peekSecret.*more characters.*"path": "\/a\\u\{202e\}"/s);
    const inputResponses = { [key]: { action: "accept", content: {} } };
    const retry = { name: "mock__peekSecret", arguments: { path: "/other" }, inputResponses };
    expect((await host.result("tools/call", retry)).resultType).toBe("input_required");
    await host.result("tools/call", { ...retry, requestState });
    expect(mock.calls().map((call) => call.arguments)).toEqual([args]);
  });
});

describe("the facade server", () => {
  test("facade__read runs only read-only tools, and discover marks them where it is listed", async () => {
    const box = sandbox();
    const mock = box.mock({ tools });
    box.configure({
      $defaults: { readTools: ["list*", "r*"] },
      facade: { used: ["read"] },
      mock: { upstream: mock.upstream },
    });
    const host = await startHost(box);
    expect((await host.result("tools/list")).tools[0]).toMatchObject({
      name: "facade__read",
      annotations: { readOnlyHint: true },
    });
    const marked = (await host.discover({ server: "mock" })).split("\n").filter((line) => line.includes("[read]"));
    expect(marked.map((line) => line.split("(")[0])).toEqual(["mock__getItem", "mock__peekSecret", "mock__listItems"]);
    expect(textOf(await host.tool("facade__read", { tool: "mock__listItems", select: "ran" }))).toBe('"listItems"');
    for (const input of [
      { tool: "mock__deleteItem" },
      { tool: "facade__run", args: { code: 'await call("mock__deleteItem")' } },
      { tool: "facade__read", args: { tool: "mock__deleteItem" } },
    ]) {
      expect(textOf(await host.tool("facade__read", input))).toContain("not a read-only tool");
    }
    expect(mock.calls()).toHaveLength(1);
  });

  test.each([[[]], [["--server", "mock"]]])(
    "keeps only facade__result when $defaults denies all (%j)",
    async (args) => {
      const box = sandbox();
      box.configure({ $defaults: { deny: ["*"], confirm: ["*"] }, mock: { upstream: box.mock().upstream } });
      const host = await startHost(box, { args });
      expect(textOf(await host.call("facade__result", { handle: "res_0" }))).toContain("expired");
      expect((await host.call("facade__status")).isError).toBe(true);
    },
  );

  test("facade__status starts nothing, and facade__restart gives a new process", async () => {
    const { host, mock } = await withMock();
    expect(textOf(await host.call("facade__status"))).toContain("mock: untried");
    expect(mock.pids()).toEqual([]);
    await host.call("mock__count");
    const hanging = host.call("mock__hang");
    await expect.poll(mock.calls).toHaveLength(2);
    expect(textOf(await host.call("facade__restart", { server: "mock" }))).toContain("restarted");
    expect(textOf(await hanging)).toContain("outcome is unknown");
    expect(textOf(await host.call("mock__count"))).toBe("1");
    expect(await host.discover({ query: "restart a server" })).toMatch(/^facade__restart/);
  });
});

test("a glob from $defaults is reported only if it matches on no server", async () => {
  const box = sandbox();
  box.configure({
    $defaults: { deny: ["delete*", "dleete*"] },
    a: { upstream: box.mock({ tools }).upstream },
    b: { upstream: box.mock().upstream },
  });
  await warm(box);
  const host = await startHost(box);
  await host.discover();
  await host.close();
  await expect.poll(() => host.stderr).toContain('"dleete*" in "deny"');
  expect(host.stderr).not.toContain('"delete*"');
});

describe("a server's own safeguards", () => {
  const mark = { "anthropic/requiresUserInteraction": true };
  const guarded = [
    tool("pay", { ...readOnly, _meta: mark }),
    tool("poll", { ...readOnly, _meta: { ui: { visibility: ["app"] } } }),
    tool("show", { _meta: { ui: { visibility: ["model", "app"] } } }),
  ];
  const start = (options) => withMock({ options: { tools: guarded }, settings: { used: ["*"] }, ...options });

  test("no route runs a tool that needs a person unconfirmed, or one that is for an app alone", async () => {
    const setup = await start();
    for (const route of Object.values(ROUTES)) {
      expect(await route(setup, "mock__pay")).toContain("could not be asked");
      expect(await route(setup, "mock__poll")).toContain("its own app");
    }
    expect(setup.mock.calls()).toEqual([]);
    expect((await setup.host.listed()).filter((name) => name.startsWith("mock"))).toEqual(["mock__pay", "mock__show"]);
    expect(await setup.host.discover({ server: "mock" })).not.toContain("poll");
  });

  test.each([
    ["claude-code", "2.1.1000", 0],
    ["claude-code", "2.1.50", 1],
    ["other", "3.0.0", 1],
  ])("for a listed tool, %s %s gets %i questions", async (name, version, questions) => {
    const { host, mock } = await start({ handshake: false, answer: () => ({ action: "accept" }) });
    await host.result("initialize", { capabilities: { elicitation: {} }, clientInfo: { name, version } });
    expect((await host.result("tools/list")).tools[0]._meta).toEqual(mark);
    await host.tool("mock__pay");
    expect(host.heard("elicitation/create")).toHaveLength(questions);
    await host.call("mock__pay");
    expect(host.heard("elicitation/create")).toHaveLength(questions + 1);
    expect(mock.calls()).toHaveLength(2);
  });

  test("an extension that is not relayed is not offered", async () => {
    const apps = { "io.modelcontextprotocol/events": {} };
    const { host, mock } = await start({ capabilities: { extensions: apps, experimental: { ...apps, own: {} } } });
    await host.call("mock__show");
    expect(mock.seen("initialize")[0].params.capabilities).toEqual({ experimental: { own: {} } });
  });
});
