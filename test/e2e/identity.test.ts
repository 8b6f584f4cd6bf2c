import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { jsonOf, run, startHost, textOf, warm, withMock } from "../support/host.ts";
import { mockHttp } from "../support/mock-http.ts";
import { isRunning, sandbox, tool } from "../support/sandbox.ts";

const READ_ONLY = { annotations: { readOnlyHint: true } };

function setUp(options, upstream, settings) {
  const box = sandbox();
  const mock = box.mock({
    tools: [tool("usual")],
    prompts: [{ name: "p" }],
    resources: [{ name: "r", uri: "a://r" }],
    ...options,
  });
  box.configure({ mock: { upstream: { ...mock.upstream, ...upstream }, ...settings } });
  const folder = (name, project) => dirname(box.write(`${name}/${project ? "project.json" : "README"}`, project ?? ""));
  const git = (cwd, ...args) =>
    execFileSync("git", ["-c", "user.name=t", "-c", "user.email=t@example.com", ...args], {
      cwd,
      env: box.env,
      stdio: "ignore",
    });
  return {
    box,
    mock,
    folder,
    /** A repository and a second worktree of it. */
    worktrees() {
      const main = folder("main");
      git(main, "init");
      git(main, "commit", "--allow-empty", "-m", "first");
      git(main, "worktree", "add", "../branch");
      return [main, join(box.dir, "branch")];
    },
    /** The tools that a new window is shown. */
    async shown(options) {
      const host = await startHost(box, options);
      const text = await host.discover({ server: "mock" });
      await host.close();
      return [...text.matchAll(/^mock__(\w+)/gm)].map(([, name]) => name);
    },
  };
}

describe("a catalog is not shown", () => {
  test("in another project, nor in a third once two have differed", async () => {
    const { folder, shown } = setUp();
    expect(await shown({ cwd: folder("a", { tools: [tool("only_a")] }) })).toEqual(["only_a"]);
    for (const name of ["b", "c"]) expect(await shown({ cwd: folder(name) })).toEqual(["usual"]);
    expect(await shown({ cwd: folder("d", { tools: [tool("only_d")] }) })).toEqual(["only_d"]);
  });

  test.each([
    ["KUBECONFIG", {}],
    ["TENANT", { inheritEnv: ["TENANT"] }],
    ["TENANT", { inheritEnv: true }],
    ["TENANT", { inheritEnv: "nonsecret" }],
    ["API_TOKEN", { inheritEnv: true }],
  ])("under another %s, given %j", async (name, upstream) => {
    const { box, mock, shown } = setUp({ variantFrom: name }, upstream);
    for (const value of ["red", "blue"]) box.write(`${value}.json`, { tools: [tool(value)] });
    for (const value of ["red", "blue", "red", "blue"])
      expect(await shown({ env: { [name]: value } })).toEqual([value]);
    expect(mock.pids()).toHaveLength(2);
  });

  test("to a host with other capabilities, and status takes nothing away", async () => {
    const { box, mock, shown } = setUp({ samplingTools: [tool("sample")] });
    const sampler = { capabilities: { sampling: {} } };
    expect(await shown(sampler)).toEqual(["usual", "sample"]);
    await run(box, ["status"]);
    expect([await shown(sampler), await shown()]).toEqual([["usual", "sample"], ["usual"]]);
    expect(mock.pids()).toHaveLength(2);
  });

  test("to a host with other roots, if the server asked for them", async () => {
    const { box, mock } = setUp({ askRoots: true, listsRoots: true });
    for (const name of ["one", "two", "one"]) {
      const host = await startHost(box, {
        capabilities: { roots: {} },
        answer: () => ({ roots: [{ uri: `file:///${name}` }] }),
      });
      const names = async () => (await host.result("prompts/list")).prompts.map((prompt) => prompt.name);
      expect(await names()).not.toContain(`mock__${name === "one" ? "two" : "one"}`);
      await expect.poll(names).toEqual([`mock__${name}`]);
      await host.close();
    }
    expect(mock.pids()).toHaveLength(2);
  });

  test("in another project after refresh, if the server finds its project by PWD", async () => {
    const { box, mock, folder, shown } = setUp();
    const { command, args } = mock.upstream;
    const script =
      'child_process.spawnSync(process.argv[1], process.argv.slice(2), { stdio: "inherit", cwd: process.env.PWD })';
    box.configure({
      mock: { upstream: { command: process.execPath, args: ["-e", script, command, ...args], inheritEnv: true } },
    });
    const within = (cwd) => ({ cwd, env: { PWD: cwd } });
    await run(box, ["refresh"], within(folder("a", { tools: [tool("only_a")] })));
    expect(await shown(within(folder("b")))).toEqual(["usual"]);
  });

  test("once the host's roots have changed while the server was stopped", async () => {
    const { box, mock } = setUp({ askRoots: true, listsRoots: true }, {}, { idleStopMs: 300 });
    let root = "one";
    const answer = () => ({ roots: [{ uri: `file:///${root}` }] });
    const host = await startHost(box, { capabilities: { roots: {} }, answer });
    const names = async () => (await host.result("prompts/list")).prompts.map((prompt) => prompt.name);
    await expect.poll(names).toEqual(["mock__one"]);
    await expect.poll(() => mock.pids().some(isRunning)).toBe(false);
    root = "two";
    host.send({ method: "notifications/roots/list_changed" });
    await expect.poll(names).toEqual(["mock__two"]);
  });

  test("in another worktree, as far as it names its folder", async () => {
    const { box, mock, worktrees, shown } = setUp({ resources: [{ name: "$CWD", uri: "a://here" }] });
    const [main, branch] = worktrees();
    await warm(box, { cwd: main });
    await shown({ cwd: branch });
    expect(mock.pids()).toHaveLength(1);
    expect((await (await startHost(box, { cwd: branch })).result("resources/list")).resources[0].name).toBe(branch);
  });
});

describe("no server is started to list or search", () => {
  test("in a new worktree, or a subfolder", async () => {
    const { box, mock, folder, worktrees } = setUp();
    for (const cwd of [...worktrees(), folder("main/sub")]) await warm(box, { cwd });
    expect(mock.pids()).toHaveLength(1);
  });

  test("in any project, once two unrelated ones have agreed", async () => {
    const { box, mock, folder } = setUp();
    for (const name of ["a", "a/inside", "b", "c", "d"]) await warm(box, { cwd: folder(name) });
    expect(mock.pids()).toHaveLength(3);
  });

  test("in any project or host, after refresh", async () => {
    const { box, mock, folder } = setUp();
    await run(box, ["refresh"]);
    await warm(box, {
      cwd: folder("new"),
      capabilities: { roots: {}, elicitation: {} },
      answer: () => ({ roots: [] }),
    });
    expect(mock.pids()).toHaveLength(2);
  });

  test("in any project, if it has a folder of its own", async () => {
    const { box, mock, folder } = setUp({}, { cwd: "." });
    for (const name of ["a", "b"]) await warm(box, { cwd: folder(name) });
    expect(mock.pids()).toHaveLength(1);
  });

  test("after refresh, if it has a folder of its own and the host names the project", async () => {
    const { box, mock, folder } = setUp({}, { cwd: "." });
    await run(box, ["refresh"]);
    await warm(box, { env: { CLAUDE_PROJECT_DIR: folder("new") } });
    expect(mock.pids()).toHaveLength(2);
  });

  test("again, if the host was slow to give its roots", async () => {
    const { box } = setUp({ askRoots: true });
    const answer = () => new Promise((resolve) => setTimeout(resolve, 2000, { roots: [] }));
    await (await startHost(box, { capabilities: { roots: {} }, answer })).discover();
    await expect.poll(() => existsSync(join(box.home, "catalogs/mock.json"))).toBe(true);
  });

  test("again, however many variables it inherits", async () => {
    const { box, mock } = setUp({}, { inheritEnv: true });
    const env = Object.fromEntries(Array.from({ length: 1000 }, (_, n) => [`SERVICE_${n}_PORT_80_TCP_ADDR`, "x"]));
    for (const _ of [1, 2]) await warm(box, { env });
    expect(mock.pids()).toHaveLength(1);
  });

  test("in another terminal, nor for a variable that has been seen to make no difference", async () => {
    const { box, mock } = setUp({}, { inheritEnv: true });
    for (const id of ["1", "2"]) await warm(box, { env: { TMUX_PANE: id, SHLVL: id } });
    await warm(box, { env: { COREPACK_ENABLE_AUTO_PIN: "0", NoDefaultCurrentDirectoryInExePath: "1" } });
    expect(mock.pids()).toHaveLength(1);
    for (const id of ["1", "2", "3"]) await warm(box, { env: { SOME_WINDOW: id } });
    expect(mock.pids()).toHaveLength(2);
  });
});

test("refresh replaces the catalogs of other projects too, and their number is bounded", async () => {
  const { box, mock, folder, shown } = setUp();
  await shown({ cwd: folder("a") });
  mock.change({ tools: [tool("new")] });
  await run(box, ["refresh"], { cwd: folder("b") });
  expect(await shown({ cwd: folder("a") })).toEqual(["new"]);
  await Promise.all(Array.from({ length: 28 }, (_, n) => run(box, ["status"], { env: { AWS_PROFILE: `p${n}` } })));
  await run(box, ["status"]);
  expect(readdirSync(join(box.home, "catalogs")).length).toBeLessThanOrEqual(24);
});

describe("a call is judged by what the running server lists", () => {
  const typed = (type, rest) => tool("sync", { inputSchema: { type: "object", properties: { v: { type } } }, ...rest });
  async function changed(before, after, settings) {
    const { box, mock } = setUp({ tools: [before] }, {}, settings);
    await warm(box);
    mock.change({ tools: [after] });
    return { mock, host: await startHost(box) };
  }

  test("by facade__read", async () => {
    const { host, mock } = await changed(tool("sync", READ_ONLY), tool("sync"));
    expect(textOf(await host.call("facade__read", { tool: "mock__sync" }))).toContain("not a read-only tool");
    expect(mock.calls()).toEqual([]);
  });

  test.each([
    (host) => host.call("mock__sync"),
    (host) => host.call("sync"),
    (host) => host.tool("mock__sync"),
    (host) => host.call("facade__run", { code: 'return call("mock__sync")' }),
  ])("by readOnly, on every route", async (route) => {
    const { host, mock } = await changed(tool("sync", READ_ONLY), tool("sync"), { readOnly: true, readTools: [] });
    expect(textOf(await route(host))).toContain("not a read-only tool");
    expect(mock.calls()).toEqual([]);
  });

  test("in the tool's favour too", async () => {
    const { host } = await changed(tool("sync", { _meta: { ui: { visibility: ["app"] } } }), tool("sync"));
    expect(jsonOf(await host.call("mock__sync")).ran).toBe("sync");
  });

  test("when it is sent again on a session that another call has renewed", async () => {
    const tools = [tool("sync", READ_ONLY), tool("other")];
    let release: (isHandled: boolean) => void;
    const renewed = new Promise((resolve) => (release = resolve));
    const server = await mockHttp({
      tools,
      intercept: ({ params }) => (params?.name === "sync" ? renewed : false),
    });
    const box = sandbox();
    box.configure({ mock: { upstream: { url: server.url } } });
    const host = await startHost(box);
    const reading = host.call("facade__read", { tool: "mock__sync" });
    await expect.poll(server.calls).toHaveLength(1);
    tools[0] = tool("sync");
    server.sessions.clear();
    await host.call("mock__other");
    release(false);
    expect(textOf(await reading)).toContain("nothing was run");
  });

  test("by the repair of its arguments", async () => {
    const { host } = await changed(typed("number"), typed("string"));
    expect(jsonOf(await host.call("mock__sync", { v: "1.10" })).args).toEqual({ v: "1.10" });
  });
});

test("two configs with one server name keep their own catalogs, logs, statistics and results", async () => {
  const box = sandbox();
  const mocks = { work: box.mock(), hobby: box.mock() };
  const args = (name) => [
    "--config",
    box.write(`${name}.config.json`, { db: { upstream: mocks[name].upstream, maxResultChars: 500 } }),
  ];
  for (const name of ["work", "hobby", "work", "hobby"]) await warm(box, { args: args(name) });
  expect([mocks.work.pids().length, mocks.hobby.pids().length]).toEqual([1, 1]);
  for (const name of ["work", "hobby"])
    await run(box, ["call", "db__print", JSON.stringify({ stream: "stderr", line: name }), ...args(name)]);
  const [handle] = /res_\w+/.exec(
    textOf(await (await startHost(box, { args: args("hobby") })).call("db__big", { size: 5000 })),
  );
  expect((await run(box, ["logs", "db", ...args("work")])).stdout).toBe("work\n");
  expect(JSON.parse((await run(box, ["stats", "--json", ...args("work")])).stdout).tools).toMatchObject([
    { tool: "print", calls: 1 },
  ]);
  const read = (name) => run(box, ["call", "facade__result", JSON.stringify({ handle }), ...args(name)]);
  expect([(await read("work")).status, (await read("hobby")).status]).toEqual([1, 0]);
});

test("logs prefers this folder's, and otherwise shows another's", async () => {
  const { box, folder } = setUp({ tools: [tool("print")] });
  for (const line of ["a", "b"])
    await run(box, ["call", "mock__print", JSON.stringify({ stream: "stderr", line })], { cwd: folder(line) });
  const logs = async (name) => (await run(box, ["logs", "mock"], { cwd: folder(name) })).stdout;
  expect([await logs("a"), await logs("c")]).toEqual(["a\n", "b\n"]);
});

test("logs shows one that names no entry, and nothing of refresh's start in an empty folder", async () => {
  const box = sandbox();
  const { command, args } = box.mock().upstream;
  box.write("needed", "");
  const script = `if (!fs.existsSync(${JSON.stringify("needed")})) throw new Error("not a project");
    child_process.spawnSync(${JSON.stringify(command)}, ${JSON.stringify(args)}, { stdio: "inherit" });`;
  box.configure({ mock: { upstream: { command: process.execPath, args: ["-e", script] } } });
  box.write("facade-home/logs/mock.log", '{"level":"info"}\nsecond\n');
  expect((await run(box, ["refresh"], { cwd: box.dir })).status).toBe(0);
  expect((await run(box, ["logs", "mock"], { cwd: box.dir })).stdout).toBe('{"level":"info"}\nsecond\n');
});

test("statistics and results that name no entry still open", async () => {
  const { box } = setUp();
  const counts = { server: "mock", tool: "usual", calls: 3, errors: 1, totalMs: 9, maxMs: 5, lastAt: Date.now() };
  box.write("facade-home/usage/total.json", { format: 1, tools: [counts] });
  box.write("facade-home/results/res_0123456789ab.json", '{"texts":["kept"]}');
  await run(box, ["call", "mock__usual"]);
  expect(JSON.parse((await run(box, ["stats", "--json"])).stdout).tools).toMatchObject([{ calls: 4, errors: 1 }]);
  expect((await run(box, ["call", "facade__result", '{"handle":"res_0123456789ab"}'])).stdout).toBe("kept");
});

describe("lifetimes", () => {
  test("a changed secret reaches a running server, after its calls in flight", async () => {
    const { box, mock } = setUp({ tools: undefined }, { env: { KEY: "${secret:key}" } });
    const store = (text) => box.write("facade-home/secrets.json", text);
    store({ format: 1, secrets: { key: "first-value" } });
    let release: (answer: unknown) => void;
    const host = await startHost(box, {
      capabilities: { elicitation: {} },
      answer: () => new Promise((resolve) => (release = resolve)),
    });
    const asking = host.call("mock__ask", { method: "elicitation/create" });
    await expect.poll(() => release).toBeDefined();
    for (const same of ['{"format": 1, "secr', { format: 1, secrets: { key: "first-value", other: "x" } }]) {
      store(same);
      expect(textOf(await host.call("mock__pid"))).toBe(`${mock.pids()[0]}`);
    }
    store({ format: 1, secrets: { key: "second-value" } });
    const result = await host.call("mock__env");
    expect([jsonOf(result).env.KEY, result.content[1].text]).toEqual([
      "second-value",
      expect.stringContaining("state"),
    ]);
    release({ action: "accept" });
    expect(jsonOf(await asking)).toEqual({ action: "accept" });
    await expect.poll(() => isRunning(mock.pids()[0])).toBe(false);
  });

  test("a modern host's later capabilities reach a legacy server, and fewer don't restart it", async () => {
    const { host, mock } = await withMock({ modern: true });
    const state = async (capabilities) =>
      jsonOf(
        await host.result("tools/call", {
          name: "mock__state",
          _meta: { "io.modelcontextprotocol/clientCapabilities": capabilities },
        }),
      );
    await state({});
    expect((await state({ elicitation: {} })).hello.capabilities).toEqual({ elicitation: {} });
    await state({});
    expect(mock.pids()).toHaveLength(2);
  });

  test("a resource that is subscribed to under two names stays so until both have ended", async () => {
    const { host, mock } = await withMock({ options: { resources: [{ name: "r", uri: "a://r" }] } });
    const uris = ["a://r", "facade://mock/a://r"];
    for (const uri of uris) await host.result("resources/subscribe", { uri });
    for (const [ended, uri] of uris.entries()) {
      await host.result("resources/unsubscribe", { uri });
      expect(mock.seen("resources/unsubscribe")).toHaveLength(ended);
    }
  });

  test("scripts and servers work on after the project's folder is deleted, in no other project's", async () => {
    const { box, folder } = setUp({ tools: undefined });
    const cwd = folder("doomed");
    await warm(box, { cwd });
    const host = await startHost(box, { cwd });
    await host.discover();
    rmSync(cwd, { recursive: true });
    expect(textOf(await host.call("facade__run", { code: "return 1" }))).toBe("1");
    expect(jsonOf(await host.call("mock__env")).cwd).toBe(join(box.home, "neutral"));
  });

  test("a server starts in the project's folder again once that is back", async () => {
    const { box, mock, folder } = setUp({ tools: undefined }, {}, { idleStopMs: 300 });
    const cwd = folder("moved");
    const host = await startHost(box, { cwd });
    await host.discover();
    rmSync(cwd, { recursive: true });
    for (const expected of [join(box.home, "neutral"), cwd]) {
      await expect.poll(() => mock.pids().some(isRunning)).toBe(false);
      expect(jsonOf(await host.call("mock__env")).cwd).toBe(expected);
      folder("moved");
    }
  });

  test("servers that leave the config are freed", async () => {
    const tools = Array.from({ length: 2000 }, (_, n) => tool(`t${n}`, { description: `${n} ${"word ".repeat(400)}` }));
    const { box, mock } = setUp({ tools });
    const host = await startHost(box, { nodeArgs: ["--max-old-space-size=64"] });
    for (let edition = 0; edition < 15; edition++) {
      box.configure({ [`s${edition}`]: { upstream: mock.upstream, used: ["t1"] } });
      const listed = () => Promise.race([host.listed(), host.exited.then(() => host.stderr)]);
      await expect.poll(listed).toContain(`s${edition}__t1`);
    }
  });

  test("a tool that its server adds just after starting is waited for, and stays in the catalog", async () => {
    const { box, mock, shown } = setUp({ tools: [tool("add"), tool("late")] });
    await warm(box);
    mock.change({ tools: [tool("add")] });
    const host = await startHost(box);
    const waiting = host.call("mock__late");
    await host.call("mock__add", { item: tool("late") });
    expect(jsonOf(await waiting).ran).toBe("late");
    await host.close();
    expect(await shown()).toEqual(["add", "late"]);
  });
});
