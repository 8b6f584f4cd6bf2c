import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { run } from "../support/host.ts";
import { isRunning, sandbox, tool } from "../support/sandbox.ts";

test("status shows every entry and each real cause, with secrets masked, as does logs", async () => {
  const box = sandbox();
  const good = box.mock({ tools: [tool("read"), tool("write")] });
  const dying = box.mock({ exitAtStart: "\x1b[31mrefused token" });
  box.configure({
    good: { upstream: good.upstream, used: ["read", "wirte"] },
    dying: { upstream: { ...dying.upstream, env: { API_TOKEN: "sk-0123456789abcdef" } } },
    wrong: { upstream: good.upstream, denny: [] },
    off: { upstream: good.upstream, disabled: true },
  });
  const { status, stdout, stderr } = await run(box, ["status"]);
  expect(status).toBe(1);
  expect(stderr).not.toContain("wirte");
  for (const line of [
    /^good +ready +2 +1 +~\d+ +just now$/m,
    /^dying +failed$/m,
    /^wrong +broken$/m,
    /^off +disabled$/m,
  ])
    expect(stdout).toMatch(line);
  for (const words of ["exited with code 3", "refused token ***", '"wirte" in "used"', "denny"])
    expect(stdout).toContain(words);
  expect(good.pids().map(isRunning)).toEqual([false]);
  expect((await run(box, ["logs", "DYING"])).stdout).toBe("refused token ***\n");
  expect(JSON.parse((await run(box, ["logs", "off", "--json"])).stdout)).toEqual({
    server: "off",
    writtenAt: null,
    text: "",
  });
  expect((await run(box, ["status", "good"])).status).toBe(0);
});

test("a cached catalog doesn't hide that a server no longer starts", async () => {
  const box = sandbox();
  const mock = box.mock({ tools: [tool("read")] });
  box.configure({ a: { upstream: mock.upstream } });
  expect((await run(box, ["status"])).status).toBe(0);
  mock.change({ exitAtStart: "gone" });
  const { status, stdout } = await run(box, ["status", "--json"]);
  expect(status).toBe(1);
  expect(JSON.parse(stdout).servers).toMatchObject([
    { name: "a", state: "failed", tools: 1, cause: expect.stringContaining("gone") },
  ]);
});

test("refresh fetches every list of the servers named, and starts no other", async () => {
  const box = sandbox();
  const [a, b] = [box.mock({ tools: [tool("old")] }), box.mock()];
  box.configure({ a: { upstream: a.upstream }, b: { upstream: b.upstream } });
  await run(box, ["refresh", "a"]);
  a.change({ tools: [tool("new")], prompts: [{ name: "greet" }] });
  expect((await run(box, ["refresh", "a"])).status).toBe(0);
  expect(JSON.parse(readFileSync(box.catalogFile("a"), "utf8"))).toMatchObject({
    tools: [{ name: "new" }],
    prompts: [{ name: "greet" }],
  });
  expect(b.pids()).toEqual([]);
});
