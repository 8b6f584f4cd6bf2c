import { describe, expect, test } from "vitest";
import { jsonOf, startHost, textOf, withMock } from "../support/host.ts";
import { mockHttp } from "../support/mock-http.ts";
import { sandbox, tool } from "../support/sandbox.ts";

const BIG = "9007199254740993";
const RESULT = `{"content":[{"type":"text","text":"h\\u00e9","extra":1},{"type":"image","data":"AA==","mimeType":"image/png"},{"type":"audio","data":"AA==","mimeType":"audio/wav"},{"type":"resource","resource":{"uri":"a://b","text":"c"}},{"type":"resource_link","uri":"a://c","name":"c"},{"type":"hologram"}],"structuredContent":{"id":${BIG},"x":1.10},"_meta":{"a":null},"isError":true,"unknown":[]}`;
const ERROR = `{"code":-32042,"message":"as it was","data":{"id":${BIG}},"more":true}`;

describe.each(["stdio", "json", "stream", "sse"])("over %s", (style) => {
  describe.each([
    ["gateway", [], "mock__"],
    ["--server", ["--server", "mock"], ""],
  ])("as a %s", (_, args, prefix) => {
    test("results, errors and arguments keep their very bytes, by either route", async () => {
      const box = sandbox();
      const tools = [
        tool("raw", { outputSchema: { type: "object", required: ["absent"] } }),
        tool("line"),
        tool("big"),
      ];
      const upstream =
        style === "stdio" ? box.mock({ tools }).upstream : { url: (await mockHttp({ style, tools })).url };
      box.configure({ mock: { upstream, used: ["raw"] } });
      const host = await startHost(box, { args });
      for (const route of [
        (name, args) => ({ name, arguments: args }),
        (tool, args) => ({ name: "call", arguments: { tool, args } }),
      ]) {
        expect((await host.request("tools/call", route(`${prefix}raw`, { result: RESULT }))).line).toContain(
          `"result":${RESULT}}`,
        );
        expect((await host.request("tools/call", route(`${prefix}raw`, { error: ERROR }))).line).toContain(
          `"error":${ERROR}}`,
        );
        host.write(
          JSON.stringify({
            jsonrpc: "2.0",
            id: "x",
            method: "tools/call",
            params: route(`${prefix}line`, { n: "BIG" }),
          }).replace('"BIG"', BIG),
        );
        expect(textOf((await host.replyTo("x")).result)).toContain(`"arguments":{"n":${BIG}}`);
      }
      expect(textOf(await host.call(`${prefix}big`, { size: 12_000_000 }))).toHaveLength(12_000_000);
      if (style !== "stdio")
        expect(await host.call(`${prefix}raw`, { result: '{\n "content": [\n ]\n}' })).toEqual({ content: [] });
    });
  });
});

test("the host's ids and _meta come back and go on as they are", async () => {
  const { host, mock } = await withMock();
  for (const id of [0, "", "7", -1])
    expect((await host.request("tools/call", { name: "mock__count", _meta: { trace: "t" } }, id)).id).toBe(id);
  expect(mock.calls()[0]._meta.trace).toBe("t");
});

describe("progress", () => {
  test("arrives under the host's token, and only if it gave one", async () => {
    const { host } = await withMock();
    await host.call("mock__work", { steps: 2 });
    await host.result("tools/call", { name: "mock__work", arguments: { steps: 2 }, _meta: { progressToken: "mine" } });
    expect(host.heard("notifications/progress")).toEqual(
      [1, 2].map((progress) => ({ progressToken: "mine", progress, total: 2, message: "busy" })),
    );
  });
});

describe("cancellation", () => {
  test("by the host reaches the upstream, and the call gets no answer", async () => {
    const { host, mock } = await withMock();
    host.send({ id: 0, method: "tools/call", params: { name: "mock__hang" } });
    await expect.poll(mock.calls).toHaveLength(1);
    host.send({ method: "notifications/cancelled", params: { requestId: 0, reason: "user left" } });
    await expect.poll(() => mock.seen("notifications/cancelled")).toMatchObject([{ params: { reason: "user left" } }]);
    await host.call("mock__echo");
    expect(host.unasked).toEqual([]);
  });

  test("while the server starts means that the call is never sent", async () => {
    const gate = sandbox().gate();
    const { host, mock } = await withMock({ options: { until: { initialize: gate.file } } });
    host.send({ id: "a", method: "tools/call", params: { name: "mock__count" } });
    host.send({ method: "notifications/cancelled", params: { requestId: "a" } });
    await host.result("ping");
    gate.open();
    await host.call("mock__echo");
    expect(mock.calls().map((call) => call.name)).toEqual(["echo"]);
  });

  test("of a call withdraws its question, and time-outs go on", async () => {
    const { host } = await withMock({
      capabilities: { elicitation: {} },
      answer: () => new Promise(() => {}),
      settings: { callTimeoutMs: 1000 },
    });
    host.send({
      id: "a",
      method: "tools/call",
      params: { name: "mock__ask", arguments: { method: "elicitation/create" } },
    });
    await expect.poll(() => host.unasked).toHaveLength(1);
    host.send({ method: "notifications/cancelled", params: { requestId: "a" } });
    expect(textOf(await host.call("mock__hang"))).toContain("timed out");
    expect(host.heard("notifications/cancelled")).toMatchObject([{ requestId: 1 }]);
  });

  test("of a question by the upstream reaches the host", async () => {
    const gate = sandbox().gate();
    const { host } = await withMock({ capabilities: { elicitation: {} }, answer: () => new Promise(gate.open) });
    await host.call("mock__ask", { method: "elicitation/create", params: { message: "?" }, withdraw: gate.file });
    await expect
      .poll(() => host.unasked)
      .toMatchObject([{ id: 1 }, { method: "notifications/cancelled", params: { requestId: 1 } }]);
  });
});

describe("questions", () => {
  const capabilities = { roots: { listChanged: true }, sampling: {}, elicitation: {} };

  test("upstreams are offered what the host offers, and refused the rest at once", async () => {
    const { host } = await withMock({ capabilities: { elicitation: {}, tasks: {} }, version: "2025-06-18" });
    expect(jsonOf(await host.call("mock__state")).hello).toMatchObject({
      protocolVersion: "2025-06-18",
      capabilities: { elicitation: {} },
    });
    for (const [method, params] of [
      ["sampling/createMessage"],
      ["roots/list"],
      ["elicitation/create", { mode: "url" }],
      ["tasks/list"],
    ]) {
      expect(jsonOf(await host.call("mock__ask", { method, params })).error.code).toBe(-32601);
    }
    expect(host.unasked).toEqual([]);
  });

  test("roots reach a server at its start, and again when they change", async () => {
    let uri = "file:///one";
    const { host } = await withMock({
      options: { askRoots: true },
      capabilities,
      answer: () => ({ roots: [{ uri }] }),
    });
    const roots = async () => jsonOf(await host.call("mock__state")).roots;
    expect(await roots()).toEqual({ roots: [{ uri: "file:///one" }] });
    uri = "file:///two";
    host.send({ method: "notifications/roots/list_changed" });
    await expect.poll(roots).toEqual({ roots: [{ uri: "file:///two" }] });
  });
});

test("log messages are relayed at the host's level, which upstreams are told", async () => {
  const { host, mock } = await withMock();
  await host.result("logging/setLevel", { level: "warning" });
  for (const level of ["info", "error"])
    await host.call("mock__notify", { method: "notifications/message", params: { level, logger: "db", data: {} } });
  expect(host.heard("notifications/message")).toEqual([{ level: "error", logger: "db", data: {} }]);
  expect(mock.seen("logging/setLevel")).toMatchObject([{ params: { level: "warning" } }]);
});

describe("prompts and resources", () => {
  async function twoServers() {
    const box = sandbox();
    const mocks = ["a", "b"].map((label) =>
      box.mock({
        label,
        prompts: [{ name: "Review", description: null, arguments: [{ name: "file" }] }],
        resources: [
          { name: "same", uri: "doc://same" },
          { name: "own", uri: `doc://${label}` },
        ],
        resourceTemplates: [{ name: "t", uriTemplate: `item://${label}/{id}` }],
      }),
    );
    box.configure({ a: { upstream: mocks[0].upstream }, b: { upstream: mocks[1].upstream } });
    const host = await startHost(box);
    return { host, mocks, read: async (uri) => (await host.result("resources/read", { uri })).contents[0] };
  }

  test("prompts are prefixed, fetched and completed", async () => {
    const { host } = await twoServers();
    expect((await host.result("prompts/list")).prompts).toEqual(
      ["a__review", "b__review"].map((name) => ({ name, arguments: [{ name: "file" }] })),
    );
    const { messages } = await host.result("prompts/get", { name: "b__review", arguments: { file: "x" } });
    expect(JSON.parse(messages[0].content.text)).toEqual(["b", "Review", { file: "x" }]);
    const complete = async (ref) =>
      (await host.result("completion/complete", { ref, argument: { name: "file", value: "" } })).completion.values;
    expect(await complete({ type: "ref/prompt", name: "b__review" })).toEqual(["b:Review"]);
    expect(await complete({ type: "ref/resource", uri: "item://b/{id}" })).toEqual(["b:item://b/{id}"]);
    await expect(host.result("prompts/get", { name: "b__reveiw" })).rejects.toMatchObject({ code: -32602 });
  });

  test("URIs stay as they are, and a shared one is readable from both servers", async () => {
    const { host, read } = await twoServers();
    const uris = (await host.result("resources/list")).resources.map((resource) => resource.uri);
    expect(uris).toEqual(["doc://same", "doc://a", "facade://b/doc://same", "doc://b"]);
    expect(await Promise.all(uris.map(read))).toEqual(
      ["a has doc://same", "a has doc://a", "b has doc://same", "b has doc://b"].map((text, index) => ({
        uri: uris[index],
        text,
      })),
    );
  });

  test("a URI can be read before any list was asked for, by its listing or its template", async () => {
    const { read } = await twoServers();
    expect((await read("item://b/7")).text).toBe("b has item://b/7");
    expect((await read("doc://b")).text).toBe("b has doc://b");
  });

  test("a link in a result leads back to the server that gave it", async () => {
    const { host, read } = await twoServers();
    await host.call("a__echo");
    await host.call("b__raw", { result: '{"content":[{"type":"resource_link","name":"n","uri":"temp://1"}]}' });
    expect((await read("temp://1")).text).toBe("b has temp://1");
  });

  test("a subscription gets its server's updates, and survives a crash", async () => {
    const { host, mocks } = await twoServers();
    const uri = "facade://b/doc://same";
    const update = (server) =>
      host.call(`${server}__notify`, { method: "notifications/resources/updated", params: { uri: "doc://same" } });
    await host.result("resources/subscribe", { uri });
    await host.call("b__crash");
    await expect.poll(() => mocks[1].seen("resources/subscribe")).toHaveLength(2);
    await update("a");
    await update("b");
    // One of these is for whatever changed while the server was away.
    await expect.poll(() => host.heard("notifications/resources/updated")).toHaveLength(2);
    await host.result("resources/unsubscribe", { uri });
    await update("b");
    expect(host.heard("notifications/resources/updated")).toEqual([{ uri }, { uri }]);
  });

  test("a change to either list is announced", async () => {
    const { host } = await twoServers();
    for (const list of ["prompts", "resources"]) {
      await host.result(`${list}/list`);
      await host.call("a__add", { list, item: { name: "new", uri: "doc://new" } });
      await expect.poll(() => host.heard(`notifications/${list}/list_changed`)).toHaveLength(1);
    }
  });
});
