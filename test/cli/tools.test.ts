import { expect, test } from "vitest";
import { run, startHost } from "../support/host.ts";
import { sandbox, tool } from "../support/sandbox.ts";

const TOOLS = [
  tool("create_issue", { description: "Create an issue. It is slow." }),
  tool("close_issue", { description: "Close an \x1b[31missue\x9b." }),
  tool("delete_all"),
];

function setUp(others = {}) {
  const box = sandbox();
  const mock = box.mock({ tools: TOOLS, instructions: "Be \x1b[2Jbrief." });
  box.configure({ a: { upstream: mock.upstream, used: ["create_issue"], deny: ["delete_*"] }, ...others });
  return box;
}

test("tools, discover and describe give what a host gets", async () => {
  const box = setUp();
  const tools = await run(box, ["tools", "--json"]);
  const found = await run(box, ["discover", "create", "issue", "--limit", "1"]);
  const described = await run(box, ["describe", "a__create_issue", "--json"]);
  const host = await startHost(box);
  expect(JSON.parse(tools.stdout).tools).toEqual((await host.result("tools/list")).tools);
  expect(found.stdout).toBe(`${await host.discover({ query: "create issue", limit: 1 })}\n`);
  const { content } = await host.tool("describe", { tool: "a__create_issue" });
  expect(JSON.parse(described.stdout)).toEqual(JSON.parse(content[0].text));
});

test("--all lists every permitted tool, and --server drops the prefix", async () => {
  const { stdout } = await run(setUp(), ["tools", "--all", "--server", "a"]);
  expect(stdout).toMatch(/^create_issue +Create an issue/m);
  expect(stdout).toMatch(/^close_issue/m);
  expect(stdout).not.toContain("delete_all");
});

test.each([
  ["tools", "--all"],
  ["tools", "--all", "--json"],
  ["discover", "issue"],
  ["describe", "a__close_issue"],
])("a pipe gets no escape codes, even in CI: %s %s", async (...args) => {
  const { stdout } = await run(setUp(), args, { env: { CI: "true" } });
  expect(stdout).toContain("close_issue");
  for (const code of ["\x1b", "\x9b"]) expect(stdout).not.toContain(code);
});

test("a server that is down is named, and fails a search only when it is all there is", async () => {
  const box = setUp({ down: { upstream: { command: "no-such-program" } } });
  const some = await run(box, ["discover", "close", "--json"]);
  expect(some.status).toBe(0);
  expect(JSON.parse(some.stdout).tools[0]).toMatchObject({ name: "a__close_issue", server: "a" });
  expect(JSON.parse(some.stdout).servers).toContainEqual({ name: "down", cause: expect.stringContaining("not found") });
  expect((await run(box, ["discover", "close", "--only", "down"])).status).toBe(1);
  expect(await run(box, ["tools", "--all"])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("down was left out"),
  });
});

test.each([
  [["discover", "--limit", "0"], 2, "whole number"],
  [["tools", "--server", "a", "--only", "a"], 2, "only one of"],
  [["describe"], 2, "usage"],
  [["describe", "a__create_isue"], 1, "Did you mean a__create_issue"],
  [["logs", "b"], 1, "Unknown server"],
])("%j exits %i", async (args, status, words) => {
  expect(await run(setUp(), args)).toEqual({ status, stdout: "", stderr: expect.stringContaining(words) });
});
