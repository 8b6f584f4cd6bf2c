import { expect, test } from "vitest";
import { jsonOf, startHost, textOf, withMock } from "../support/host.ts";
import { realServer } from "../support/real-servers.ts";
import { sandbox, tool } from "../support/sandbox.ts";

const properties = {
  n: { type: "number" },
  list: { type: "array" },
  text: { type: "string", pattern: "^(a+)+$" },
  result: {},
};
const strict = (name) => tool(name, { inputSchema: { type: "object", properties, required: ["n", "list"] } });

test("stringified values are repaired on every route, and a string stays one", async () => {
  const { host } = await withMock({ options: { tools: [strict("echo")] } });
  const sent = { n: "1", list: "[2]", text: "3" };
  for (const result of [
    await host.tool("mock__echo", sent),
    await host.tool("mock__echo", JSON.stringify(sent)),
    await host.call("mock__echo", JSON.stringify(sent, null, 2)),
    await host.tool("call", { server: "mock", tool: "echo", ...sent }),
  ]) {
    expect(jsonOf(result)).toEqual({ n: 1, list: [2], text: "3" });
  }
  expect(await host.discover({ query: "echo", limit: "1" })).toMatch(/^mock__echo/);
});

test("the upstream judges the arguments, and its refusal gains what doesn't fit", async () => {
  const { host } = await withMock({ options: { tools: [strict("echo"), strict("raw")] } });
  expect(jsonOf(await host.call("mock__echo", {}))).toEqual({});

  const result = '{"content":[{"type":"text","text":"no"}],"isError":true}';
  const refusal = await host.call("mock__raw", { result, n: "many", lsit: [] });
  expect(refusal.content[0].text).toBe("no");
  expect(refusal.content[1].text).toMatch(
    /"list" is required.*"n": .*Expected "number".*did you mean "list".*mock__raw\(n: number, list/s,
  );
  await expect(host.call("mock__raw", { error: '{"code":-32602,"message":"no","data":1}' })).rejects.toMatchObject({
    code: -32602,
    data: 1,
    message: expect.stringMatching(/^no\n.*"n" is required.*"list" is required/s),
  });
  const unnamed = await host.call("mock__raw", { result, n: 1, list: [], txet: "a" });
  expect(unnamed.content[1].text).toMatch(/"txet" is not one of its parameters.*Signature: mock__raw\(/s);
  // Nothing is added where the arguments fit, or where checking them would never end.
  expect((await host.call("mock__raw", { result, n: 1, list: [] })).content).toHaveLength(1);
  expect((await host.call("mock__raw", { result, text: `${"a".repeat(100)}!` })).content).toHaveLength(1);
});

test("a real server's refusal says enough for one retry", async () => {
  const box = sandbox();
  box.configure({ memory: { upstream: realServer("memory") } });
  const refusal = await (await startHost(box)).call("memory__create_entities", { entities: [{ name: "a" }] });
  expect(textOf(refusal)).toMatch(/"entities.0.entityType" is required.*Signature: memory__create_entities\(entities/s);
});

test.each([
  [11, 2000],
  [200, 6000],
])("with %i servers, the list and the instructions name each within %i characters", async (count, limit) => {
  const box = sandbox();
  const names = Array.from({ length: count }, (_, n) => `server-${n}x`);
  box.configure(
    Object.fromEntries(
      names.map((name) => [name, { upstream: { command: "unused" }, description: "tickets, boards and sprints" }]),
    ),
  );
  const host = await startHost(box);
  const cost = JSON.stringify(await host.result("tools/list")) + host.hello.instructions;
  expect(cost.length).toBeLessThan(limit);
  expect(names.filter((name) => !cost.includes(name))).toEqual([]);
  // This much is all that Codex shows its model of the gateway.
  expect(host.hello.instructions.slice(0, 245)).toMatch(/discover\(\{query.*call\(\{tool, args\}\).*server-0x/);
});
