import { readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { jsonOf, startHost, textOf, warm, withMock } from "../support/host.ts";
import { isRunning, sandbox, tool } from "../support/sandbox.ts";

const DAY_MS = 24 * 60 * 60 * 1000;

async function cached(options, settings = { used: ["*"] }) {
  const box = sandbox();
  const mock = box.mock({ tools: [tool("old")], ...options });
  box.configure({ mock: { upstream: mock.upstream, ...settings } });
  await warm(box);
  const file = box.catalogFile("mock");
  const age = (days) =>
    writeFileSync(
      file,
      JSON.stringify({ ...JSON.parse(readFileSync(file, "utf8")), fetchedAt: Date.now() - days * DAY_MS }),
    );
  return { box, mock, file, age, firstListed: async () => (await (await startHost(box)).listed())[0] };
}

describe("laziness", () => {
  test("with a fresh catalog only a call starts its server, and only once however many race", async () => {
    const { box, mock } = await cached({
      prompts: [{ name: "p" }],
      resources: [{ name: "r", uri: "a://r" }],
      listExtras: { ttlMs: 0 },
    });
    const host = await startHost(box);
    await Promise.all([
      host.listed(),
      host.result("prompts/list"),
      host.result("resources/list"),
      host.discover({ query: "old" }),
    ]);
    await host.tool("describe", { tool: "mock__old" });
    expect(mock.pids()).toHaveLength(1);
    await Promise.all(Array.from({ length: 10 }, () => host.call("mock__old")));
    expect(mock.pids()).toHaveLength(2);
  });

  test("tools/list fetches only the catalogs of servers with used tools", async () => {
    const box = sandbox();
    const [listed, hidden] = [box.mock(), box.mock()];
    box.configure({ listed: { upstream: listed.upstream, used: ["echo"] }, hidden: { upstream: hidden.upstream } });
    await (await startHost(box)).listed();
    expect([listed.pids().length, hidden.pids().length]).toEqual([1, 0]);
  });

  test("a server started for its catalog is stopped again, and one that has served is not", async () => {
    const box = sandbox();
    const [browsed, called] = [box.mock(), box.mock()];
    box.configure({ browsed: { upstream: browsed.upstream }, called: { upstream: called.upstream } });
    const host = await startHost(box);
    await host.call("called__count");
    await host.discover();
    await expect.poll(() => isRunning(browsed.pids()[0]), { timeout: 30_000 }).toBe(false);
    expect(textOf(await host.call("called__count"))).toBe("2");
  });

  test("a slow server is left out of tools/list, and announced when it arrives", async () => {
    const box = sandbox();
    const gate = box.gate();
    const slow = box.mock({ until: { initialize: gate.file } });
    box.configure({ slow: { upstream: slow.upstream, used: ["echo"] } });
    const host = await startHost(box);
    expect(await host.listed()).toEqual(["discover", "describe", "call"]);
    gate.open();
    await expect.poll(() => host.heard("notifications/tools/list_changed")).toHaveLength(1);
    expect(await host.listed()).toContain("slow__echo");
    await expect.poll(() => host.stderr).toContain("still loading");
  });

  test("silent servers don't keep discover from the others, and are named", async () => {
    const box = sandbox();
    const silent = Array.from({ length: 8 }, (_, n) => [
      `silent${n}`,
      { upstream: box.mock({ hang: [n % 2 ? "initialize" : "tools/list"] }).upstream },
    ]);
    box.configure({ ...Object.fromEntries(silent), good: { upstream: box.mock().upstream } });
    expect(await (await startHost(box)).discover({ query: "echo" })).toMatch(
      /^good__echo.*# Still loading.*silent0.*silent7/s,
    );
  });
});

describe("the cache", () => {
  test("holds all pages, ends at a repeated cursor, and is private", async () => {
    const tools = Array.from({ length: 7 }, (_, n) => tool(`t${n}`));
    const { file } = await cached({ tools, pageSize: 3, repeatCursor: true });
    expect(JSON.parse(readFileSync(file, "utf8")).tools).toEqual(tools);
    expect(statSync(file).mode & 0o077).toBe(0);
  });

  test("is fresh for seven days", async () => {
    const { mock, age, firstListed } = await cached();
    mock.change({ tools: [tool("new")] });
    age(6.9);
    expect(await firstListed()).toBe("mock__old");
    age(7.1);
    expect(await firstListed()).toBe("mock__new");
  });

  test("still serves once expired, if the server fails", async () => {
    const { mock, age, firstListed } = await cached();
    mock.change({ exitAtStart: "no" });
    age(30);
    expect(await firstListed()).toBe("mock__old");
  });

  test.each(["", "{", "null", '{"format":1,"tools":[null]}'])("is a miss when the file is %j", async (damaged) => {
    const { mock, file, firstListed } = await cached();
    mock.change({ tools: [tool("new")] });
    writeFileSync(file, damaged);
    expect(await firstListed()).toBe("mock__new");
  });

  test.each(["all", "the lines"])(
    "that was cut short is fetched and stored again, when %s of what was derived from it are gone too",
    async (gone) => {
      const { box, mock, file } = await cached({}, {});
      writeFileSync(file, readFileSync(file).subarray(0, -20));
      rmSync(join(box.home, "derived", gone === "all" ? "" : "mock.lines"), { recursive: true });
      const host = await startHost(box);
      const search = () => host.discover({ query: "old" });
      if (gone === "all") expect(await search()).toContain("mock__old");
      await expect.poll(search).toContain("mock__old");
      await host.close();
      expect(JSON.parse(readFileSync(file, "utf8")).tools).toEqual([tool("old")]);
      expect(mock.pids()).toHaveLength(2);
    },
  );

  test("is a miss when a variable in the upstream has changed", async () => {
    const box = sandbox();
    const mock = box.mock();
    box.configure({ mock: { upstream: { ...mock.upstream, env: { TEAM: "${TEAM}" } } } });
    for (const TEAM of ["a", "a", "b"]) await warm(box, { env: { TEAM } });
    expect(mock.pids()).toHaveLength(2);
  });

  test("gives the same list from one start to the next, until the settings change", async () => {
    const { box, mock } = await cached(
      { tools: [tool("a", { description: "One. Two." }), tool("b")] },
      { used: ["a", "c"] },
    );
    const list = async () => {
      const host = await startHost(box);
      const { line } = await host.request("tools/list");
      await host.close();
      return { line, stderr: host.stderr };
    };
    const first = await list();
    rmSync(join(box.home, "derived"), { recursive: true });
    expect([await list(), await list()]).toEqual([first, first]);
    expect(first.stderr).toContain('"c" in "used"');
    box.configure({ mock: { upstream: mock.upstream, used: ["*"], deny: ["a"] } });
    expect((await list()).line).toMatch(/^(?!.*mock__a).*mock__b/);
    expect(mock.pids()).toHaveLength(1);
  });

  test("is read again at each connect, and before an unknown tool is refused", async () => {
    const { box, mock } = await cached({ tools: [tool("add")] });
    mock.change({ tools: [tool("add"), tool("new")] });
    const host = await startHost(box);
    await host.call("mock__add", { item: tool("quiet"), quietly: true });
    await expect.poll(host.listed).toContain("mock__new");
    expect(jsonOf(await host.call("mock__quiet")).ran).toBe("quiet");
  });

  test("is not used once a value that it holds has become a secret, and nor is the running server's list", async () => {
    const box = sandbox();
    const { upstream } = box.mock({ tools: [tool("t", { description: "Uses blue-harbour" })] });
    const configure = (SITE) => box.configure({ mock: { upstream: { ...upstream, env: { SITE } } } });
    const described = async (host) => textOf(await host.tool("describe", { tool: "mock__t" }));
    configure("blue-harbour");
    const open = await startHost(box);
    await open.call("mock__t");
    expect(await described(open)).toContain("Uses blue-harbour");
    box.write("facade-home/secrets.json", { format: 1, secrets: { SITE: "blue-harbour" } });
    configure("${secret:SITE}");
    for (const host of [await startHost(box), open]) expect(await described(host)).toContain("Uses ***");
  });

  test("never holds a secret that the server repeats", async () => {
    const box = sandbox();
    const secret = "s3cr3t-0123456789";
    const mock = box.mock({
      instructions: `Key ${secret}`,
      tools: [tool("t", { description: `Uses ${secret}` })],
      resources: [{ name: "db", uri: `db://user:${secret}@host` }],
    });
    box.configure({ mock: { upstream: { ...mock.upstream, env: { API_TOKEN: secret } } } });
    await warm(box);
    expect(readFileSync(box.catalogFile("mock"), "utf8")).not.toContain(secret);
    expect((await (await startHost(box)).result("resources/list")).resources).toHaveLength(1);
  });

  test("keeps a server's odd name inside its folder", async () => {
    const box = sandbox();
    box.configure({ "../../up": { upstream: box.mock().upstream } });
    await warm(box);
    expect(readdirSync(join(box.home, "catalogs"))).toHaveLength(1);
  });

  test("a home that cannot be written costs the cache, not the call", async () => {
    const { box, host } = await withMock();
    box.write("facade-home/catalogs", "a file in the folder's place");
    expect(textOf(await host.call("mock__count"))).toBe("1");
    await expect.poll(() => host.stderr).toContain("catalogs cannot be saved");
  });

  test("several gateways share one home", async () => {
    const box = sandbox();
    const tools = Array.from({ length: 2000 }, (_, n) => tool(`t${n}`, { description: "words ".repeat(50) }));
    box.configure({ mock: { upstream: box.mock({ tools }).upstream } });
    await Promise.all(Array.from({ length: 6 }, () => warm(box)));
    expect(readdirSync(join(box.home, "catalogs"))).toEqual(["mock.json"]);
    expect(JSON.parse(readFileSync(box.catalogFile("mock"), "utf8")).tools).toHaveLength(2000);
  });

  test("resources serve only the working directory that fetched them", async () => {
    const { box } = await cached({ resources: [{ name: "$CWD", uri: "a://here" }] });
    for (const cwd of [box.home, box.dir]) {
      expect((await (await startHost(box, { cwd })).result("resources/list")).resources[0].name).toBe(cwd);
    }
  });

  test("a list that fails or hangs costs no tools, and one that hung is not asked for again", async () => {
    const { box, mock } = await cached(
      { prompts: [], resources: [], refuse: ["prompts/list"], hang: ["resources/list"] },
      { startTimeoutMs: 3000 },
    );
    const host = await startHost(box);
    expect(jsonOf(await host.call("mock__old")).ran).toBe("old");
    expect(await host.result("resources/list")).toEqual({ resources: [] });
    await host.close();
    expect(mock.seen("resources/list")).toHaveLength(1);
  });
});

describe("changes", () => {
  test("reach discover at once, and the host only if its own list changed", async () => {
    const { host } = await withMock({ options: { prompts: [] }, settings: { used: ["listed_*"] } });
    await Promise.all([host.listed(), host.result("prompts/list")]);
    await host.call("mock__add", { item: tool("hidden_gem") });
    expect(await host.discover({ query: "hidden_gem" })).toMatch(/^mock__hidden_gem/);
    // A change of the tools would be announced before this later one.
    await host.call("mock__add", { list: "prompts", item: { name: "later" } });
    await expect.poll(() => host.heard("notifications/prompts/list_changed")).toHaveLength(1);
    expect(host.heard("notifications/tools/list_changed")).toHaveLength(0);

    await host.call("mock__add", { item: tool("listed_one") });
    await expect.poll(() => host.heard("notifications/tools/list_changed")).toHaveLength(1);
  });

  test("a flood of them is coalesced", async () => {
    const { host, mock } = await withMock();
    await host.call("mock__notify", { method: "notifications/tools/list_changed", times: 5000 });
    await host.call("mock__add", { item: tool("after_the_flood") });
    await expect.poll(() => host.discover({ query: "after_the_flood" })).toMatch(/^mock__after_the_flood/);
    expect(mock.seen("tools/list").length).toBeLessThan(10);
  });
});

describe("odd catalogs", () => {
  test("a malformed tool costs that tool at most", async () => {
    const deep = Array.from({ length: 300 }).reduce((inner) => ({ not: inner }), {});
    const tools = [
      null,
      { name: 5 },
      { name: "bare", description: null, annotations: [] },
      tool("deep", { inputSchema: deep }),
      tool("good"),
    ];
    const { host } = await withMock({ options: { tools }, settings: { used: ["*"] } });
    expect((await host.listed()).slice(0, -3)).toEqual(["mock__bare", "mock__good"]);
    await expect.poll(() => host.stderr).toContain("left out 3 of its tools");
  });

  test.each([
    [{ endless: true, pageSize: 1 }, "more than 2000 pages"],
    [{ tools: Array.from({ length: 50_001 }, (_, n) => ({ name: `t${n}` })) }, "more than 50000 entries"],
  ])("a list past the limits costs only its server", async (options, cause) => {
    const { host } = await withMock({ options, nodeArgs: ["--max-old-space-size=96"] });
    expect(textOf(await host.call("mock__echo"))).toContain(cause);
  });
});
