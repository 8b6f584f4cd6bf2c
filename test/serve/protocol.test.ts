import { describe, expect, test } from "vitest";
import { isRunning, tool } from "../support/sandbox.ts";
import { ERAS, QUESTION, send, serveMock } from "./server.ts";

const capabilities = { elicitation: {}, roots: {} };
const LIST_CHANGED = "notifications/tools/list_changed";
const methodsOf = (reply) => reply.messages.map(({ method }) => method);

describe.each(ERAS)("a %s client", (era) => {
  test("calls tools at /mcp and /mcp/<server>, and bytes pass both ways", async () => {
    const { as, mock } = await serveMock();
    const client = await as("ana", { era });
    expect(await client.text("call", { tool: "mock__echo", args: { a: "é" } })).toBe('{"a":"é"}');
    const exact = await client.start("mock__raw", { result: '{"content":[],"n":9007199254740993.10}' });
    await exact.done;
    expect(exact.text).toContain('"n":9007199254740993.10');
    expect(await client.text("mock__big", { size: 3_000_000 })).toHaveLength(3_000_000);
    expect(await (await as("ana", { era, path: "/Mock" })).text("echo", { b: 1 })).toBe('{"b":1}');

    const traceparent = `00-${"a".repeat(32)}-${"b".repeat(16)}-01`;
    await client.result("tools/call", { name: "mock__echo" }, { traceparent });
    expect(mock.calls().at(-1)._meta.traceparent).toBe(traceparent);
    expect(JSON.stringify(mock.calls())).not.toContain(client.token);
  });

  test("gets each call's progress on that call's stream", async () => {
    const client = await (await serveMock()).as("ana", { era });
    const work = (id, steps) => client.start("mock__work", { id, steps }, { _meta: { progressToken: id } });
    const [first, second] = await Promise.all([work("first", 3), work("second", 2)]);
    await Promise.all([first.done, second.done]);
    for (const [reply, id] of [
      [first, "first"],
      [second, "second"],
    ]) {
      expect(reply.messages.pop().result.content[0].text).toBe(id);
      expect(new Set(reply.messages.map(({ params }) => params.progressToken))).toEqual(new Set([id]));
    }
  });
});

describe("a legacy session", () => {
  test("is needed, ends with DELETE, and takes its server along", async () => {
    const client = await (await serveMock()).as("ana");
    const pid = Number(await client.text("mock__pid"));
    const status = async (headers) => (await client.open("ping", {}, headers)).status;
    expect(await status({ "mcp-session-id": undefined })).toBe(400);
    expect(await status({ "mcp-session-id": client.headers["mcp-session-id"].replace(/^./, "x") })).toBe(404);
    expect(await status({ "mcp-protocol-version": "1999-01-01" })).toBe(400);
    expect((await client.http("DELETE")).status).toBe(200);
    expect(await status({})).toBe(404);
    await expect.poll(() => isRunning(pid)).toBe(false);
  });

  test("reads a body on many lines, answers a batch, and names what is wrong with a bad one", async () => {
    const client = await (await serveMock()).as("ana");
    const call = { jsonrpc: "2.0", id: 7, method: "tools/call", params: { name: "mock__echo", arguments: { a: [1] } } };
    const post = async (body, headers = {}) => {
      const reply = await client.http("POST", headers, body);
      return [reply.status, await reply.done];
    };
    expect(await post(JSON.stringify(call, null, 2))).toMatchObject([
      200,
      { result: { content: [{ text: '{"a":[1]}' }] } },
    ]);
    expect(await post([call, { jsonrpc: "2.0", id: 8, method: "ping" }])).toMatchObject([200, [{ id: 7 }, { id: 8 }]]);
    expect(await post('{"a":"\n"}')).toMatchObject([400, { error: { code: -32700 } }]);
    for (const body of ["[]", "3", "{}"]) expect(await post(body)).toMatchObject([400, { error: { code: -32600 } }]);
    expect((await post(call, { "content-type": "text/plain" }))[0]).toBe(415);
  });

  test.each([QUESTION, { method: "roots/list" }])("is asked $method on the call's stream", async (question) => {
    const client = await (await serveMock()).as("ana", { capabilities });
    const call = await client.start("mock__ask", question);
    await expect.poll(() => methodsOf(call)).toEqual([question.method]);
    expect((await client.post({ id: call.messages[0].id, result: { roots: [] } })).status).toBe(202);
    expect((await call.done).result.content[0].text).toBe('{"roots":[]}');
  });

  test("hears of changes on the GET stream, also of those from while it was away", async () => {
    const client = await (await serveMock({ settings: { used: ["*"] } })).as("ana");
    await client.result("tools/list");
    const first = await client.http("GET");
    await client.tool("mock__add", { item: tool("one") });
    await expect.poll(() => methodsOf(first)).toEqual([LIST_CHANGED]);
    first.response.destroy();
    await client.tool("mock__add", { item: tool("two") });
    const second = await client.http("GET", { "last-event-id": first.ids.at(-1) });
    await expect.poll(() => methodsOf(second)).toEqual([LIST_CHANGED]);
    expect(second.ids).not.toContain(first.ids[0]);
  });

  test("resumes a call whose connection broke, which has run once", async () => {
    const { as, mock } = await serveMock();
    const client = await as("ana", { capabilities });
    const call = await client.start("mock__ask", QUESTION);
    await expect.poll(() => call.messages.length).toBe(1);
    call.response.destroy();
    await client.post({ id: call.messages[0].id, result: { action: "decline" } });
    const resumed = await client.http("GET", { "last-event-id": call.ids.at(-1) });
    expect((await resumed.done).result.content[0].text).toContain("decline");
    expect([resumed.messages.length, mock.calls().length]).toEqual([1, 1]);
  });

  test("cancels by a notification, which ends the call's stream", async () => {
    const { as, mock } = await serveMock();
    const client = await as("ana");
    const call = await client.post({ id: "c", method: "tools/call", params: { name: "mock__hang" } });
    await expect.poll(() => mock.calls().length).toBe(1);
    await client.post({ method: "notifications/cancelled", params: { requestId: "c" } });
    expect(await call.done).toBeUndefined();
    await expect.poll(() => mock.seen("notifications/cancelled").length).toBe(1);
  });
});

describe("a modern request", () => {
  const era = "modern";

  test("is refused unless its headers say what its body says", async () => {
    const inputSchema = { type: "object", properties: { region: { type: "string", "x-mcp-header": "Region" } } };
    const { as, mock, server } = await serveMock({
      options: { tools: [tool("go", { inputSchema })] },
      settings: { used: ["go"] },
    });
    const client = await as("ana", { era });
    await client.result("tools/list");
    const outcome = async (headers, method = "tools/call", _meta = {}) => {
      const params = { name: "mock__go", arguments: { region: "é" }, _meta };
      const reply = await client.open(method, params, { "mcp-param-region": "=?base64?w6k=?=", ...headers });
      return [reply.status, (await reply.done).error?.code];
    };
    for (const name of ["mcp-method", "mcp-name", "mcp-param-region", "mcp-protocol-version"])
      for (const value of [undefined, "other"]) expect(await outcome({ [name]: value }), name).toEqual([400, -32020]);
    const future = "2099-01-01";
    const version = { "io.modelcontextprotocol/protocolVersion": future };
    expect(await outcome({ "mcp-protocol-version": future }, "tools/call", version)).toEqual([400, -32022]);
    expect(await outcome({}, "no/such")).toEqual([404, -32601]);
    expect(mock.calls()).toEqual([]);
    expect(await outcome({})).toEqual([200, undefined]);
    expect((await send(server.url, { method: "GET", headers: client.headers })).status).toBe(405);
  });

  test("is cancelled by a disconnect, which leaves another client's request of the same id alone", async () => {
    const { as, mock } = await serveMock();
    const [first, second] = [await as("ana", { era }), await as("ana", { era })];
    const [kept, dropped] = await Promise.all([first.start("mock__hang"), second.start("mock__hang")]);
    await expect.poll(() => mock.calls().length).toBe(2);
    dropped.response.destroy();
    await expect.poll(() => mock.seen("notifications/cancelled").length).toBe(1);
    await first.tool("facade__restart", { server: "mock" });
    expect(await kept.done).toMatchObject({ id: 1, result: { isError: true } });
  });

  test("listens for the changes that it names", async () => {
    const client = await (await serveMock({ settings: { used: ["*"] } })).as("ana", { era });
    await client.result("tools/list");
    const stream = await client.open("subscriptions/listen", { notifications: { toolsListChanged: true } });
    await client.tool("mock__add", { item: tool("one") });
    await expect.poll(() => methodsOf(stream)).toEqual(["notifications/subscriptions/acknowledged", LIST_CHANGED]);
    expect(stream.messages[1].params._meta).toEqual({ "io.modelcontextprotocol/subscriptionId": 2 });
  });
});

test("only a modern client that takes any schema gets a root allOf, and only without compression", async () => {
  const inputSchema = { type: "object", allOf: [{ properties: { id: { $anchor: "id", type: "string" } } }] };
  const broken = { ...inputSchema, properties: { lost: { $ref: "#/nowhere" } } };
  const tools = [
    { name: "sound", inputSchema },
    { name: "broken", inputSchema: broken },
  ];
  const { as, mock, configure } = await serveMock({ options: { tools }, settings: { used: ["*"], compress: false } });
  const whole = async (era, name) => {
    const _meta = { "io.modelcontextprotocol/clientInfo": { name, version: "1" } };
    const listed = await (await as("ana", { era })).result("tools/list", { _meta });
    return listed.tools.flatMap((tool) => (tool.inputSchema.allOf ? tool.inputSchema : []));
  };
  expect(await whole("modern", "agent")).toEqual([inputSchema]);
  for (const name of ["claude-code", "codex-mcp-client"]) expect(await whole("modern", name)).toEqual([]);
  expect(await whole("legacy", "agent")).toEqual([]);
  configure({ mock: { upstream: mock.upstream, used: ["*"] } });
  expect(await whole("modern", "agent")).toEqual([]);
});
