import { dirname } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, onTestFinished, test } from "vitest";
import { selectConfig } from "../../src/config/select.ts";
import { Session } from "../../src/host/session.ts";
import { Pool } from "../../src/pool/pool.ts";
import { Backpressure } from "../../src/wire/backpressure.ts";
import { Json } from "../../src/wire/json.ts";
import { jsonOf, ownTextOf, textOf } from "../support/host.ts";
import { testOrigin } from "../support/origin.ts";
import { startPool } from "../support/pool.ts";
import { isRunning, sandbox, tool } from "../support/sandbox.ts";

const FORMS = { elicitation: {} };
const QUESTION = { method: "elicitation/create", params: { message: "Whose?" } };
const LOG = "notifications/message";
const UPDATED = "notifications/resources/updated";
const answering = (name) => ({ capabilities: FORMS, answer: () => ({ action: "accept", content: { name } }) });

function setUp(options, settings) {
  const box = sandbox();
  const mock = box.mock({ resources: [{ name: "note", uri: "a://note" }], ...options });
  box.configure({ mock: { upstream: mock.upstream, ...settings } });
  const folder = (name, project = {}) => dirname(box.write(`${name}/project.json`, project));
  return { box, mock, folder, open: startPool(box) };
}

/** Leaves a call of this host open on the server. */
async function hang(host, mock) {
  const before = mock.calls().length;
  host.send({ id: "hanging", method: "tools/call", params: { name: "mock__hang" } });
  await expect.poll(() => mock.calls().length).toBe(before + 1);
}

describe.each([undefined, "project"])("two sessions whose server has share %s", (share) => {
  test("get their own questions, in either era", async () => {
    const { mock, open } = setUp();
    const [legacy, modern] = [
      await open({ share, ...answering("legacy") }),
      await open({ share, modern: true, capabilities: FORMS }),
    ];
    expect(jsonOf(await legacy.call("mock__ask", QUESTION)).content).toEqual({ name: "legacy" });
    const params = { name: "mock__ask", arguments: QUESTION };
    const { inputRequests, requestState } = await modern.result("tools/call", params);
    const inputResponses = { [Object.keys(inputRequests)[0]]: { action: "decline" } };
    await expect(
      legacy.result("tools/call", {
        ...params,
        requestState,
        _meta: {
          "io.modelcontextprotocol/protocolVersion": "2026-07-28",
          "io.modelcontextprotocol/clientCapabilities": {},
        },
      }),
    ).rejects.toThrow("unknown");
    expect(jsonOf(await modern.result("tools/call", { ...params, inputResponses, requestState }))).toEqual({
      action: "decline",
    });
    expect(legacy.heard("elicitation/create")).toHaveLength(1);
    expect(mock.pids()).toHaveLength(share ? 1 : 2);
  });

  test("are never asked each other's question, even with the older call open or just cancelled", async () => {
    const { mock, open } = setUp();
    const [first, second] = [
      await open({ share, ...answering("first") }),
      await open({ share, ...answering("second") }),
    ];
    await hang(first, mock);
    const expected = share ? /Several windows/ : /"name":"second"/;
    expect(textOf(await second.call("mock__ask", QUESTION))).toMatch(expected);
    first.send({ method: "notifications/cancelled", params: { requestId: "hanging" } });
    await expect.poll(() => mock.seen("notifications/cancelled")).toHaveLength(1);
    expect(textOf(await second.call("mock__ask", QUESTION))).toMatch(expected);
    expect(first.heard("elicitation/create")).toEqual([]);
  });

  test("are asked only what they themselves can answer", async () => {
    const { open } = setUp();
    const [able, unable] = [await open({ share, ...answering("able") }), await open({ share })];
    await able.call("mock__echo");
    expect(textOf(await unable.call("mock__ask", QUESTION))).toContain("does not support");
    expect([able.unasked, unable.unasked]).toEqual([[], []]);
  });

  test("get their own progress, under one token", async () => {
    const { open } = setUp();
    const hosts = [await open({ share }), await open({ share, modern: true })];
    const work = (host, index) =>
      host.result("tools/call", {
        name: "mock__work",
        arguments: { steps: 2 + index },
        _meta: { progressToken: 7 },
      });
    await Promise.all(hosts.map(work));
    expect(hosts.map((host) => host.heard("notifications/progress").map(({ total }) => total))).toEqual([
      [2, 2],
      [3, 3, 3],
    ]);
  });

  test("get their own logs, at their own level", async () => {
    const { mock, open } = setUp();
    const [strict, chatty] = [await open({ share }), await open({ share })];
    await strict.result("logging/setLevel", { level: "error" });
    const log = (host, level, data) => host.call("mock__notify", { method: LOG, params: { level, data } });
    await log(strict, "info", "strict info");
    await log(strict, "error", "strict error");
    await log(chatty, "info", "chatty info");
    await hang(chatty, mock);
    await log(strict, "error", "while both call");
    expect(strict.heard(LOG).map(({ data }) => data)).toEqual(["strict error", ...(share ? [] : ["while both call"])]);
    expect(chatty.heard(LOG).map(({ data }) => data)).toEqual(["chatty info"]);
    expect(mock.seen("logging/setLevel").map(({ params }) => params.level)).toEqual([share ? "debug" : "error"]);
  });

  test("hear only of what they subscribe to, and the server is unsubscribed after the last", async () => {
    const { mock, open } = setUp();
    const [first, second, bystander] = [await open({ share }), await open({ share }), await open({ share })];
    const uri = "a://note";
    for (const host of [first, second]) await host.result("resources/subscribe", { uri });
    await bystander.call("mock__echo");
    await first.result("resources/unsubscribe", { uri });
    expect(mock.seen("resources/unsubscribe")).toHaveLength(share ? 0 : 1);
    await second.call("mock__notify", { method: UPDATED, params: { uri } });
    expect([first, second, bystander].map((host) => host.heard(UPDATED).length)).toEqual([0, 1, 0]);
    await second.close();
    await expect.poll(() => mock.seen("resources/unsubscribe")).toHaveLength(1);
  });

  test("are each given the server's instructions once", async () => {
    const { open } = setUp({ instructions: "Be kind." });
    for (const host of [await open({ share }), await open({ share })]) {
      const describeEcho = async () => textOf(await host.tool("describe", { tool: "mock__echo" }));
      expect(await describeEcho()).toContain("Be kind.");
      expect(await describeEcho()).not.toContain("Be kind.");
    }
  });

  test("are each told once if their state was lost, and a restart ends no call of the other's", async () => {
    const { open } = setUp();
    let release: (answer: unknown) => void;
    const released = new Promise((resolve) => {
      release = resolve;
    });
    const [restarter, other] = [
      await open({ share }),
      await open({ share, capabilities: FORMS, answer: () => released }),
    ];
    await restarter.call("mock__count");
    const asking = other.call("mock__ask", QUESTION);
    await expect.poll(() => other.heard("elicitation/create")).toHaveLength(1);
    await restarter.call("facade__restart", { server: "mock" });
    release({ action: "accept" });
    expect(jsonOf(await asking)).toEqual({ action: "accept" });
    expect(textOf(await restarter.call("mock__echo"))).toBe("{}");
    expect(/state that it held is gone/.test(textOf(await other.call("mock__echo")))).toBe(Boolean(share));
    expect(textOf(await other.call("mock__echo"))).toBe("{}");
  });

  test("don't wait for one that has stopped reading", async () => {
    const { open } = setUp();
    const [stalled, reading] = [await open({ share }), await open({ share })];
    await reading.call("mock__echo");
    stalled.output.pause();
    const backlog = Array.from({ length: 5 }, () => stalled.call("mock__big", { size: 5_000_000 }));
    await expect.poll(() => stalled.backpressure.isCongested).toBe(true);
    for (let call = 0; call < 5; call++)
      expect(textOf(await reading.call("mock__big", { size: 1_000_000 }))).toHaveLength(1_000_000);
    expect(stalled.backpressure.isCongested).toBe(true);
    stalled.output.resume();
    expect((await Promise.all(backlog)).map((result) => textOf(result).length)).toEqual(Array(5).fill(5_000_000));
  });

  test("keep their server until they have both closed", async () => {
    const { mock, open } = setUp();
    const [first, second] = [await open({ share }), await open({ share })];
    await hang(first, mock);
    const pid = ownTextOf(await second.call("mock__pid"));
    await first.close();
    expect(textOf(await second.call("mock__pid"))).toBe(pid);
    await second.close();
    await expect.poll(() => mock.pids().filter(isRunning)).toEqual([]);
  });

  test("start it in their own folder and environment, and are shown what it lists there", async () => {
    const { folder, open } = setUp();
    const project = (name) =>
      folder(name, { instructions: `About ${name}.`, tools: [tool("env"), tool(`only_${name}`)] });
    const origins = [
      { cwd: project("a"), env: { AWS_PROFILE: "one" } },
      { cwd: project("a"), env: { AWS_PROFILE: "two" } },
      { cwd: project("b"), env: { AWS_PROFILE: "one" } },
    ];
    for (const origin of origins) {
      const host = await open({ share, ...origin });
      const name = origin.cwd.at(-1);
      expect((await host.discover({ server: "mock" })).match(/About \w|only_\w/g)).toEqual([
        `About ${name}`,
        `only_${name}`,
      ]);
      expect(jsonOf(await host.call("mock__env"))).toMatchObject(origin);
    }
  });

  test("keep their own selection, names and rules", async () => {
    const { box, mock, open } = setUp();
    const strict = box.write("strict.json", {
      mock: { upstream: mock.upstream, deny: ["count"] },
      other: { upstream: mock.upstream },
    });
    const [alone, narrowed] = [
      await open({ share, selection: { server: "mock" } }),
      await open({ share, selection: { config: strict, only: "mock" } }),
    ];
    expect(textOf(await alone.call("count"))).toBe("1");
    expect(textOf(await narrowed.call("mock__count"))).toContain("not allowed");
    expect(textOf(await narrowed.call("other__echo"))).toContain("Unknown tool");
    expect(textOf(await narrowed.call("mock__echo"))).toBe("{}");
    expect(mock.pids()).toHaveLength(share ? 1 : 2);
  });

  test("of two users have no process, catalog or result in common", async () => {
    const { mock, open } = setUp({}, { maxResultChars: 1000 });
    const [first, second] = [await open({ share, user: "first" }), await open({ share, user: "second" })];
    const [handle] = /res_\w+/.exec(textOf(await first.call("mock__big", { size: 5000 })));
    await second.discover({ query: "echo" });
    expect(mock.pids()).toHaveLength(2);
    expect((await second.call("facade__result", { handle })).isError).toBe(true);
    expect(textOf(await first.call("facade__result", { handle }))).toContain("xxx");
  });
});

test("a server of its own gets a session's roots, and a shared one only its folder", async () => {
  const { box, open } = setUp({ askRoots: true });
  for (const share of [undefined, "project"]) {
    for (const uri of ["file:///one", "file:///two"]) {
      const host = await open({ share, capabilities: { roots: {} }, answer: () => ({ roots: [{ uri }] }) });
      expect(jsonOf(await host.call("mock__state")).roots.roots).toEqual([
        { uri: share ? pathToFileURL(box.dir).href : uri },
      ]);
    }
  }
});

test("warnings go to the session that they are about", async () => {
  const { box, mock, open } = setUp();
  const config = box.write("misspelt.json", { mock: { upstream: mock.upstream, used: ["ecko"] } });
  const [careless, careful] = [await open({ selection: { config } }), await open()];
  for (const host of [careless, careful]) await host.call("mock__echo");
  expect([careless.warnings, careful.warnings]).toEqual([[expect.stringContaining("ecko")], []]);
});

test("each message leaves with the id of the request that it belongs to", async () => {
  const { box } = setUp();
  const origin = testOrigin({ cwd: box.dir, env: box.env });
  const sent = [];
  const send = (message, request) => void sent.push([message.get("method")?.string ?? "reply", request?.value]);
  const pool = new Pool();
  onTestFinished(() => pool.close());
  const session = new Session({
    pool,
    origin,
    config: selectConfig({}, origin),
    single: false,
    outlet: { send, backpressure: new Backpressure() },
  });
  const request = (id, method, params) => session.peer.receive(Json.of({ jsonrpc: "2.0", id, method, params }));
  request("hello", "initialize", { capabilities: FORMS });
  request("working", "tools/call", { name: "mock__work", arguments: { steps: 2 }, _meta: { progressToken: 1 } });
  await expect.poll(() => sent).toHaveLength(4);
  request("asking", "tools/call", { name: "mock__ask", arguments: QUESTION });
  await expect
    .poll(() => sent)
    .toEqual([
      ["reply", "hello"],
      ["notifications/progress", "working"],
      ["notifications/progress", "working"],
      ["reply", "working"],
      ["elicitation/create", "asking"],
    ]);
});
