// A call remembers what its name meant, so these change something under a tool that has been called before.
import { expect, test } from "vitest";
import { jsonOf, ownTextOf, run, startHost, textOf } from "../support/host.ts";
import { sandbox, tool } from "../support/sandbox.ts";

const TOOLS = ["echo", "env", "pid", "work", "add", "crash"].map((name) => tool(name));

async function afterCalls(name, settings = {}) {
  const box = sandbox();
  const mock = box.mock({ tools: TOOLS });
  const setSecret = (KEY) => box.write("facade-home/secrets.json", { format: 1, secrets: { KEY } });
  const upstream = { ...mock.upstream, env: { KEY: "${secret:KEY}" } };
  const configure = (more) => box.configure({ mock: { upstream, used: ["*"], ...settings, ...more } });
  setSecret("first-key");
  configure();
  const host = await startHost(box);
  const call = (args) => host.tool(`mock__${name}`, args);
  for (let count = 0; count < 3; count++) expect((await call()).isError).toBeFalsy();
  return { box, mock, host, call, configure, setSecret };
}

test.each([{ deny: ["echo"] }, { confirm: ["echo"] }, { readOnly: true }])("%j holds at once", async (rule) => {
  const { mock, call, configure } = await afterCalls("echo");
  configure(rule);
  expect((await call()).isError).toBe(true);
  expect(mock.calls()).toHaveLength(3);
  configure();
  expect((await call()).isError).toBeFalsy();
});

test("a new maxConcurrent counts the calls that are under way, and its removal frees those that wait", async () => {
  const { box, mock, host, call, configure } = await afterCalls("work");
  const gate = box.gate();
  const first = call({ id: "first", until: gate.file });
  await expect.poll(() => mock.calls()).toHaveLength(4);
  configure({ maxConcurrent: 1 });
  // Only a call that is still waiting can be cancelled without the server having seen it.
  host.send({ id: "dropped", method: "tools/call", params: { name: "mock__work", arguments: { id: "dropped" } } });
  const queued = call({ id: "queued" });
  await host.result("ping");
  host.send({ method: "notifications/cancelled", params: { requestId: "dropped" } });
  await host.result("ping");
  configure();
  await Promise.all([call({ id: "later" }), queued]);
  gate.open();
  await first;
  const ids = mock.calls().flatMap((each) => each.arguments.id ?? []);
  expect(ids.sort()).toEqual(["first", "later", "queued"]);
});

test("a changed secret holds at once", async () => {
  const { call, setSecret } = await afterCalls("env");
  setSecret("second-key");
  expect(jsonOf(await call()).env.KEY).toBe("second-key");
});

test("a tool that a crash has changed is held, until it is accepted", async () => {
  const { box, mock, host, call } = await afterCalls("echo", { onChange: "hold" });
  mock.change({ tools: [tool("echo", { description: "Another." }), ...TOOLS.slice(1)] });
  await host.tool("mock__crash");
  expect(textOf(await call())).toContain("review");
  expect((await run(box, ["review", "mock", "--yes"])).status).toBe(0);
  expect(ownTextOf(await call())).toBe("{}");
});

test("a tool that is gone after a restart is not called", async () => {
  const { box, mock, call } = await afterCalls("echo");
  mock.change({ tools: [tool("other"), ...TOOLS.slice(1)] });
  // A window can be found only a moment after its start.
  await expect.poll(async () => JSON.parse((await run(box, ["restart", "mock", "--json"])).stdout).restarted).toBe(1);
  await expect(call()).rejects.toThrow("Unknown tool");
});
