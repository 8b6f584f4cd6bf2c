import { describe, expect, test } from "vitest";
import { jsonOf, startHost, textOf, warm, withMock } from "../support/host.ts";
import { FACADE, sandbox } from "../support/sandbox.ts";
import { ANSWERS, CAPABILITIES, sdkClient, sdkServer } from "../support/sdk-peers.ts";

describe.each(["legacy", "modern"])("a %s host", (era) => {
  describe.each(["legacy", "modern", "modern HTTP", "dual HTTP"])("and a %s server", (kind) => {
    async function pair() {
      const box = sandbox();
      const { upstream, events } = await sdkServer(box, kind);
      box.configure({ s: { upstream, used: ["*"] } });
      return { events, ...(await sdkClient(box, era, { command: process.execPath, args: [FACADE] })) };
    }

    test("get through rounds of questions, with the server started and the tool run once", async () => {
      const { use, events } = await pair();
      expect(textOf(await use({ name: "call", arguments: { tool: "s__interview" } }))).toBe(
        "Hello tester in file:///project",
      );
      expect(events()).toEqual(kind.endsWith("HTTP") ? ["interview"] : ["start", "interview"]);
    });

    test("share prompts, resources, progress, logs and cancellation", async () => {
      const { client, use, heard, events } = await pair();
      expect((await client.listPrompts()).prompts).toMatchObject([{ name: "s__hello" }]);
      expect((await client.getPrompt({ name: "s__hello" })).messages[0].content.text).toBe("Hello");
      expect((await client.readResource({ uri: "note://today" })).contents[0].text).toBe("milk");

      const steps = [];
      const _meta = era === "modern" ? { "io.modelcontextprotocol/logLevel": "info" } : {};
      await use({ name: "s__report", _meta }, { onprogress: ({ progress }) => steps.push(progress) });
      expect([steps, heard("notifications/message")]).toMatchObject([[1], [{ data: "careful" }]]);

      const abort = new AbortController();
      const waiting = use({ name: "s__wait" }, { signal: abort.signal }).catch(() => "cancelled");
      await expect.poll(events).toContain("waiting");
      abort.abort();
      expect(await waiting).toBe("cancelled");
      await expect.poll(events).toContain("aborted");
    });

    test("pass on changes to lists and resources", async () => {
      const { client, use, heard, watch } = await pair();
      await client.listTools();
      await watch("note://today");
      await use({ name: "s__touch" });
      await expect.poll(() => heard("notifications/resources/updated")).toMatchObject([{ uri: "note://today" }]);
      await use({ name: "s__grow" });
      await expect.poll(() => heard("notifications/tools/list_changed")).toHaveLength(1);
      expect(textOf(await use({ name: "s__late" }))).toBe("late");
    });

    test.runIf(kind !== "legacy")("agree on mirrored headers and on structured content that is no object", async () => {
      const { client, use } = await pair();
      await client.listTools();
      const { structuredContent } = await use({ name: "s__regions", arguments: { region: " Île\r\n" } });
      expect(structuredContent).toEqual(era === "modern" ? [" Île\r\n"] : { result: [" Île\r\n"] });
    });
  });
});

describe("the handshake", () => {
  test.each([
    ["2024-11-05", "2024-11-05"],
    ["2025-06-18", "2025-06-18"],
    ["2099-01-01", "2025-11-25"],
  ])("answers %s with %s", async (version, agreed) => {
    expect((await withMock({ version })).host.hello.protocolVersion).toBe(agreed);
  });

  test("refuses an unknown modern revision with those it knows, and still takes initialize after a probe", async () => {
    const { host, mock } = await withMock({ handshake: false });
    const { error } = await host.request("server/discover", {
      _meta: { "io.modelcontextprotocol/protocolVersion": "2099-01-01" },
    });
    expect(error).toMatchObject({
      code: -32022,
      data: { requested: "2099-01-01", supported: expect.arrayContaining(["2026-07-28"]) },
    });
    expect((await host.result("initialize", { protocolVersion: "2025-11-25" })).serverInfo.name).toBe("mcp-facade");
    expect(mock.pids()).toEqual([]);
  });

  test("never probes a legacy server, and gets over one that was modern last time", async () => {
    const box = sandbox();
    const { upstream } = await sdkServer(box, "modern");
    const mock = box.mock({ exitOnUnknown: true });
    const launch = ({ args }) => box.write("launch", `exec "${process.execPath}" "${args.join('" "')}"`);
    box.configure({ s: { upstream: { command: "sh", args: [launch(upstream)] } } });
    await warm(box);
    launch(mock.upstream);
    for (const starts of [2, 3]) {
      const host = await startHost(box);
      expect(textOf(await host.call("s__count"))).toBe("1");
      await host.close();
      expect(mock.pids()).toHaveLength(starts);
    }
  });
});

describe("a legacy server's question to a modern host", () => {
  const ask = { name: "mock__ask", arguments: { method: "elicitation/create", params: { message: "?" } } };
  const retry = (params, { inputRequests, requestState }) => ({
    ...params,
    requestState,
    inputResponses: Object.fromEntries(
      Object.entries(inputRequests).map(([key, { method }]) => [key, ANSWERS[method]]),
    ),
  });

  test("is asked again until it is answered, and its state works once, for its own call", async () => {
    const { host, mock } = await withMock({ modern: true, capabilities: CAPABILITIES });
    const first = await host.result("tools/call", ask);
    const second = await host.result("tools/call", { ...ask, requestState: first.requestState });
    expect(second.inputRequests).toEqual(first.inputRequests);
    await expect(host.result("tools/call", retry({ name: "mock__count" }, second))).rejects.toMatchObject({
      code: -32602,
    });
    expect(jsonOf(await host.result("tools/call", retry(ask, second)))).toEqual(ANSWERS["elicitation/create"]);
    await expect(host.result("tools/call", retry(ask, second))).rejects.toMatchObject({ code: -32602 });
    expect(mock.calls()).toHaveLength(1);
  });

  test("goes to the server's oldest open call", async () => {
    const { box, host, mock } = await withMock({ modern: true, capabilities: CAPABILITIES });
    const gate = box.gate();
    const slow = { name: "mock__work", arguments: { until: gate.file } };
    const oldest = host.result("tools/call", slow);
    await expect.poll(mock.calls).toHaveLength(1);
    const asking = host.result("tools/call", ask);
    const answered = host.result("tools/call", retry(slow, await oldest));
    expect(jsonOf(await asking).action).toBe("accept");
    gate.open();
    expect(textOf(await answered)).toBe("done");
  });

  test("that is abandoned keeps no later call from asking", async () => {
    const { host } = await withMock({ modern: true, capabilities: CAPABILITIES });
    await host.result("tools/call", ask);
    const second = await host.result("tools/call", ask);
    expect(jsonOf(await host.result("tools/call", retry(ask, second))).action).toBe("accept");
  });

  test("for roots is put again at the first call, if it came when none was open", async () => {
    const { host } = await withMock({ options: { askRoots: true }, modern: true, capabilities: CAPABILITIES });
    await host.discover();
    const state = { name: "mock__state" };
    const question = await host.result("tools/call", state);
    expect(jsonOf(await host.result("tools/call", retry(state, question))).roots).toEqual(ANSWERS["roots/list"]);
  });
});

test("a modern host's changed roots reach a running legacy server before its next call", async () => {
  const { host, mock } = await withMock({ options: { askRoots: true }, modern: true, capabilities: { roots: {} } });
  const state = { name: "mock__state" };
  for (const folder of ["first", "first", "second"]) {
    const roots = { roots: [{ uri: `file:///${folder}` }] };
    const { inputRequests, requestState } = await host.result("tools/call", state);
    const inputResponses = { [Object.keys(inputRequests)[0]]: roots };
    expect(jsonOf(await host.result("tools/call", { ...state, inputResponses, requestState })).roots).toEqual(roots);
  }
  expect(mock.pids()).toHaveLength(1);
});
