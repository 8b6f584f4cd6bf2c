import { once } from "node:events";
import { cpSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { connect, createServer } from "node:net";
import { dirname, join } from "node:path";
import { buffer } from "node:stream/consumers";
import { describe, expect, onTestFinished, test } from "vitest";
import { jsonOf, run, startHost, textOf } from "../support/host.ts";
import { skipOnWindows, skipUnlessLinux } from "../support/platform.ts";
import { isRunning, ROOT, sandbox, tool } from "../support/sandbox.ts";
import { sdkServer } from "../support/sdk-peers.ts";
import { sharingSandbox } from "../support/sharing.ts";

const QUESTION = { method: "elicitation/create", params: { message: "Whose?" } };
const answering = (name) => ({
  capabilities: { elicitation: {} },
  answer: () => ({ action: "accept", content: { name } }),
});
const count = async (host) => textOf(await host.call("mock__count"));

function setUp(settings = {}, options = {}, upstream = {}) {
  const mocks = [];
  const { box, ...rest } = sharingSandbox(mocks);
  const mock = box.mock({ resources: [{ name: "note", uri: "a://note" }], ...options });
  mocks.push(mock);
  box.configure({ mock: { upstream: { ...mock.upstream, ...upstream }, share: "user", ...settings } });
  const folder = (name) => dirname(box.write(`${name}/README`, ""));
  const ps = async () => JSON.parse((await run(box, ["ps", "--json"])).stdout);
  return { box, mock, folder, ps, ...rest, open: (hostOptions) => startHost(box, hostOptions) };
}

function brokerAddress(box) {
  const folder = join(box.home, "run");
  const name = readdirSync(folder).find((each) => each.startsWith("broker-"));
  return readFileSync(join(folder, name), "utf8");
}

async function hang(host, mock) {
  const before = mock.calls().length;
  const reply = host.request("tools/call", { name: "mock__hang" });
  await expect.poll(() => mock.calls().length).toBe(before + 1);
  return { reply };
}

describe("who shares", () => {
  test("all windows under user, in a neutral folder, whatever their terminal or era", async () => {
    const { box, mock, folder, open, brokers } = setUp({}, {}, { inheritEnv: true });
    const hosts = await Promise.all(
      ["a", "b", "c", "d"].map((name, index) =>
        open({
          cwd: folder(name),
          modern: index % 2 === 1,
          env: {
            PWD: folder(name),
            TMUX_PANE: name,
            CLAUDE_CODE_MESSAGING_TOKEN: name,
            CLAUDE_PROJECT_DIR: folder(name),
          },
        }),
      ),
    );
    expect((await Promise.all(hosts.map(count))).sort()).toEqual(["1", "2", "3", "4"]);
    const { cwd, env } = jsonOf(await hosts[0].call("mock__env"));
    expect([cwd, env.PWD, env.CLAUDE_PROJECT_DIR]).toEqual([join(box.home, "neutral"), undefined, undefined]);
    expect([mock.pids().length, brokers().length]).toEqual([1, 1]);
    expect(mock.seen("initialize")[0].params.capabilities.roots).toBeUndefined();
  });

  test("the windows of one folder under project, and ps says what keeps others apart", async () => {
    const { folder, open, ps } = setUp({ share: "project" });
    const a = folder("a");
    const hosts = [
      await open({ cwd: a }),
      await open({ cwd: a, env: { CLAUDE_PROJECT_DIR: a } }),
      await open({ cwd: a, env: { AWS_PROFILE: "secret-name" } }),
    ];
    const counts = [];
    for (const host of [...hosts, await open({ cwd: folder("b") })]) counts.push(await count(host));
    expect(counts).toEqual(["1", "2", "1", "1"]);
    const report = await ps();
    expect(report.brokers[0].servers[0]).toMatchObject({
      calls: 2,
      windows: hosts.slice(0, 2).map(({ child }) => child.pid),
      apartBy: ["AWS_PROFILE", "folder"],
    });
    expect(JSON.stringify(report)).not.toContain("secret-name");
  });

  test("nobody without share, and no broker starts", async () => {
    const { open, brokers } = setUp({ share: "window" });
    expect([await count(await open()), await count(await open()), brokers()]).toEqual(["1", "1", []]);
  });

  test("commands do, and with lingerMs one finds the state that the last one left", async () => {
    const { box, brokers } = setUp({ lingerMs: 600_000 });
    for (const expected of ["1", "2"]) expect((await run(box, ["call", "mock__count"])).stdout).toBe(expected);
    for (const pid of brokers()) process.kill(pid);
  });

  test("nothing is left once lingerMs has passed", async () => {
    const { box, left } = setUp({ lingerMs: 200 });
    expect((await run(box, ["call", "mock__count"])).stdout).toBe("1");
    await expect.poll(left).toEqual([]);
  });

  test("windows with a long home path do", async () => {
    const { box, open } = setUp();
    const home = join(box.dir, "long".repeat(40));
    cpSync(box.home, home, { recursive: true });
    const env = { MCP_FACADE_HOME: home };
    expect([await count(await open({ env })), await count(await open({ env }))]).toEqual(["1", "2"]);
  });

  test("a modern server's questions go to their own window, with both calling", async () => {
    const { box } = sharingSandbox();
    const { upstream } = await sdkServer(box, "modern");
    box.configure({ s: { upstream, share: "project" } });
    const answer =
      (name) =>
      ({ method }) =>
        ({
          "elicitation/create": { action: "accept", content: { name } },
          "sampling/createMessage": { role: "assistant", model: "m", content: { type: "text", text: "Hello" } },
          "roots/list": { roots: [{ uri: "file:///here" }] },
        })[method];
    const capabilities = { elicitation: {}, sampling: {}, roots: {} };
    const hosts = await Promise.all(
      ["first", "second"].map((name) => startHost(box, { capabilities, answer: answer(name) })),
    );
    const answers = await Promise.all(hosts.map(async (host) => textOf(await host.call("s__interview"))));
    expect(answers).toEqual(["Hello first in file:///here", "Hello second in file:///here"]);
  });
});

describe("windows stay apart", () => {
  test("in progress, logs, subscriptions and cancellation, and results keep their bytes", async () => {
    const { mock, open } = setUp();
    const [first, second] = [await open(), await open()];
    await first.result("resources/subscribe", { uri: "a://note" });
    await second.result("tools/call", { name: "mock__work", arguments: { steps: 2 }, _meta: { progressToken: "p" } });
    await second.call("mock__notify", { method: "notifications/message", params: { level: "info", data: "mine" } });
    await second.call("mock__notify", { method: "notifications/resources/updated", params: { uri: "a://note" } });
    await expect.poll(() => first.unasked.map(({ method }) => method)).toEqual(["notifications/resources/updated"]);
    expect(second.unasked.map(({ params }) => params.progressToken ?? params.data)).toEqual(["p", "p", "mine"]);
    const result = '{"content":[],"odd":9007199254740993}';
    expect((await first.request("tools/call", { name: "mock__raw", arguments: { result } })).line).toContain(result);
    await hang(first, mock);
    await first.close();
    await expect
      .poll(() => [mock.seen("notifications/cancelled").length, mock.seen("resources/unsubscribe").length])
      .toEqual([1, 1]);
    expect(await count(second)).toBe("1");
  });

  test("a question that could be either's is refused, and then they take turns", async () => {
    const { box, mock, open } = setUp();
    const [first, second] = [await open(answering("first")), await open(answering("second"))];
    const gate = box.gate();
    const working = first.call("mock__work", { until: gate.file });
    await expect.poll(mock.calls).toHaveLength(1);
    expect(textOf(await second.call("mock__ask", QUESTION))).toContain("Several windows");
    gate.open();
    const answers = await Promise.all(
      [second, first, second].map(async (host) => jsonOf(await host.call("mock__ask", QUESTION)).content.name),
    );
    expect([answers, textOf(await working)]).toEqual([["second", "first", "second"], "done"]);
  });

  test("a restart ends no other window's call, and that window learns that the state is gone", async () => {
    const { mock, open } = setUp();
    let release: (answer: unknown) => void;
    const [restarter, other] = [
      await open(),
      await open({ ...answering(), answer: () => new Promise((resolve) => (release = resolve)) }),
    ];
    const asking = other.call("mock__ask", QUESTION);
    await expect.poll(() => release).toBeDefined();
    await restarter.call("facade__restart", { server: "mock" });
    release({ action: "accept" });
    expect(jsonOf(await asking)).toEqual({ action: "accept" });
    expect(await count(restarter)).toBe("1");
    expect(await count(other)).toMatch(/^2\n.*restarted from another window.*state/);
    await expect.poll(() => mock.pids().map(isRunning)).toEqual([false, true]);
  });

  test("each learns of a crash, and one that merely was idle is told of nothing", async () => {
    const { box, mock, open, ps } = setUp();
    const config = box.write("idle.json", { mock: { upstream: mock.upstream, share: "user", idleStopMs: 50 } });
    const [steady, idler] = [await open(), await open({ args: ["--config", config] })];
    await count(steady);
    await count(idler);
    await expect.poll(async () => (await ps()).brokers[0].servers[0].windows).toEqual([steady.child.pid]);
    expect(await count(idler)).toBe("3");
    expect(textOf(await idler.call("mock__crash", { say: "ouch" }))).toMatch(/code 7.*ouch.*outcome is unknown/s);
    expect(await count(steady)).toMatch(/^1\n.*ended unexpectedly/);
    expect(await count(idler)).toMatch(/^2\n.*state/);
  });

  test("a paused window holds up no other, with a backlog or with a question", async () => {
    skipOnWindows("it pauses a process with SIGSTOP");
    const { mock, open } = setUp({ maxConcurrent: 1 });
    const [paused, other] = [await open({ ...answering(), answer: () => new Promise(() => {}) }), await open()];
    paused.call("mock__ask", QUESTION);
    for (let call = 0; call < 6; call++) paused.call("mock__big", { size: 5_000_000 });
    await expect.poll(() => paused.heard("elicitation/create")).toHaveLength(1);
    paused.child.kill("SIGSTOP");
    onTestFinished(() => void paused.child.kill("SIGKILL"));
    for (let call = 0; call < 8; call++) expect(textOf(await other.call("mock__echo"))).toBe("{}");
    expect(mock.pids()).toHaveLength(1);
  });

  test("a changed list reaches each of them", async () => {
    const { open } = setUp({ used: ["new"] });
    const hosts = [await open(), await open()];
    for (const host of hosts) await Promise.all([host.listed(), count(host)]);
    await hosts[0].call("mock__add", { item: tool("new") });
    for (const host of hosts) await expect.poll(() => host.heard("notifications/tools/list_changed")).toHaveLength(1);
  });
});

describe("the broker", () => {
  test("goes with the last window, even one that is killed, and takes a stubborn server along", async () => {
    const { open, left } = setUp({}, { stubborn: true });
    const hosts = [await open(), await open()];
    for (const host of hosts) await count(host);
    hosts[0].child.kill("SIGKILL");
    expect(await count(hosts[1])).toBe("3");
    hosts[1].child.kill("SIGKILL");
    await expect.poll(left).toEqual([]);
  });

  test("if killed leaves no server, fails open calls as unknown, and is started again", async () => {
    const { mock, open, brokers } = setUp();
    const host = await open();
    const { reply } = await hang(host, mock);
    process.kill(brokers()[0], "SIGKILL");
    expect(textOf((await reply).result)).toMatch(/broker.*outcome is unknown/s);
    expect(await count(host)).toMatch(/^1\n.*state/);
    await expect.poll(() => mock.pids().map(isRunning)).toEqual([false, true]);
  });

  test("if paused is waited for, and gets no twin", async () => {
    skipOnWindows("it pauses a process with SIGSTOP");
    const { open, brokers } = setUp();
    await count(await open());
    const [broker] = brokers();
    process.kill(broker, "SIGSTOP");
    const second = await open();
    const counting = count(second);
    await expect.poll(async () => textOf(await second.call("facade__status"))).toContain("starting");
    process.kill(broker, "SIGCONT");
    expect([await counting, brokers()]).toEqual(["2", [broker]]);
  });

  test("if it cannot start leaves the server to the window, and status says why", async () => {
    const { box, open } = setUp();
    box.write("facade-home/run", "a file in the folder's place");
    const host = await open();
    expect(await count(host)).toBe("1");
    expect(textOf(await host.call("facade__status"))).toMatch(/not shared: no broker could be started \(.*run/);
  });

  test("lets no server linger whose entry has changed or gone, or whose process has ended", async () => {
    const { box, mock, open, left } = setUp({ lingerMs: 600_000 });
    const entry = { upstream: { ...mock.upstream, env: { EDITED: "1" } }, share: "user", lingerMs: 600_000 };
    const host = await open();
    await count(host);
    box.configure({ mock: entry });
    await count(host);
    await expect.poll(() => mock.pids().map(isRunning)).toEqual([false, true]);
    box.configure({});
    await expect.poll(left).toEqual([]);

    box.configure({ mock: entry });
    await run(box, ["call", "mock__count"]);
    expect(left()).toHaveLength(2);
    await run(box, ["restart", "mock"]);
    await expect.poll(left).toEqual([]);
  });

  test("is found again after its socket has been deleted", async () => {
    skipOnWindows("a named pipe is no file that can be deleted");
    const { box, open, brokers } = setUp();
    await count(await open());
    const folder = join(box.home, "run");
    const published = () => readdirSync(folder).filter((name) => /^broker.*address$/.test(name));
    const [first] = published();
    rmSync(readFileSync(join(folder, first), "utf8"));
    await expect.poll(() => published().some((name) => name !== first)).toBe(true);
    expect([await count(await open()), brokers().length]).toEqual(["2", 1]);
  });

  test("reports a failed start with its cause, and without the secret", async () => {
    const { open } = setUp({}, { exitAtStart: "bad key" }, { env: { API_TOKEN: "tok-0123456789abcdef" } });
    expect(textOf(await (await open()).call("mock__count"))).toMatch(
      /failed: could not start: it exited with code 3.*bad key \*\*\*/s,
    );
  });

  test("is in a private folder, has no launch in its arguments, and tells a stranger nothing", async () => {
    skipUnlessLinux("it reads /proc");
    const { box, open, brokers } = setUp({}, {}, { env: { API_TOKEN: "tok-0123456789abcdef" } });
    await count(await open({ env: { OTHER_TOKEN: "the window's own" } }));
    const address = brokerAddress(box);
    expect([join(box.home, "run"), dirname(address)].map((each) => statSync(each).mode & 0o777)).toEqual([
      0o700, 0o700,
    ]);
    for (const file of ["cmdline", "environ"])
      expect(readFileSync(`/proc/${brokers()[0]}/${file}`, "utf8")).not.toMatch(/TOKEN|mock/);
    const stranger = connect(address).on("error", () => {});
    stranger.write(`${"x".repeat(64)}{"jsonrpc":"2.0","id":1,"method":"facade/report"}\n`);
    expect((await buffer(stranger)).length).toBeLessThanOrEqual(64);
  });

  test("is given no launch if it cannot prove itself", async () => {
    skipOnWindows("its false broker listens on a Unix socket");
    const { box, open, brokers } = setUp({}, {}, { env: { API_TOKEN: "tok-0123456789abcdef" } });
    const host = await open();
    await count(host);
    const address = brokerAddress(box);
    process.kill(brokers()[0], "SIGKILL");
    await expect.poll(brokers).toEqual([]);
    rmSync(address);
    let heard = "";
    const impostor = createServer((socket) =>
      socket
        .on("error", () => {})
        .on("data", (chunk) => (heard += chunk))
        .write("x".repeat(64)),
    );
    await once(impostor.listen(address), "listening");
    onTestFinished(() => void impostor.close());
    expect(await count(await open())).toBe("1");
    expect([heard.length > 0, /tok-|mock/.test(heard)]).toEqual([true, false]);
  });
});

test.each(["window", "user"])(
  "with maxConcurrent the real memory server loses no write, under share %s",
  async (share) => {
    const { box } = sharingSandbox();
    const args = [join(ROOT, "node_modules/@modelcontextprotocol/server-memory/dist/index.js")];
    const upstream = { command: process.execPath, args, env: { MEMORY_FILE_PATH: join(box.dir, "graph.jsonl") } };
    box.configure({ memory: { upstream, share, maxConcurrent: 1 } });
    const hosts = await Promise.all(Array.from({ length: share === "user" ? 4 : 1 }, () => startHost(box)));
    const write = (_, n) =>
      hosts[n % hosts.length].call("memory__create_entities", {
        entities: [{ name: `e${n}`, entityType: "t", observations: [] }],
      });
    await Promise.all(Array.from({ length: 40 }, write));
    expect(jsonOf(await hosts[0].call("memory__read_graph")).entities).toHaveLength(40);
  },
);

test("windows that open together on a cold cache fetch each catalog once", async () => {
  const box = sandbox();
  const gate = box.gate();
  const mocks = [box.mock({ until: { initialize: gate.file } }), box.mock()];
  box.configure(Object.fromEntries(mocks.map(({ upstream }, n) => [`s${n}`, { upstream, used: ["echo"] }])));
  const hosts = await Promise.all(Array.from({ length: 6 }, () => startHost(box)));
  // Every window has asked for the list before the first server answers.
  for (const host of hosts) host.listed();
  await Promise.all(hosts.map((host) => host.result("ping")));
  gate.open();
  await Promise.all(
    hosts.map((host) => expect.poll(host.listed).toEqual(expect.arrayContaining(["s0__echo", "s1__echo"]))),
  );
  expect(mocks.map((mock) => mock.pids().length)).toEqual([1, 1]);
});
