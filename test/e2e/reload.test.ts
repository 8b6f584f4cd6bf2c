import { mkdirSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { jsonOf, startHost, textOf, withMock } from "../support/host.ts";
import { isRunning, sandbox } from "../support/sandbox.ts";

test("an edit keeps untouched servers running, and lets calls in flight finish", async () => {
  const box = sandbox();
  const [kept, moved, removed, added] = [box.mock(), box.mock(), box.mock(), box.mock()];
  box.configure({
    kept: { upstream: kept.upstream },
    moved: { upstream: moved.upstream },
    removed: { upstream: removed.upstream },
  });
  let release = () => {};
  const released = new Promise((resolve) => {
    release = () => resolve({ action: "accept" });
  });
  const host = await startHost(box, { capabilities: { elicitation: {} }, answer: () => released });
  await host.listed();
  await host.call("kept__count");
  const inFlight = ["moved", "removed"].map((server) => host.call(`${server}__ask`, { method: "elicitation/create" }));
  await expect.poll(() => host.heard("elicitation/create")).toHaveLength(2);

  box.configure({
    kept: { upstream: kept.upstream, used: ["count"], deny: ["echo"] },
    moved: { upstream: { ...moved.upstream, env: { EDITION: "2" } } },
    added: { upstream: added.upstream, used: ["echo"] },
  });
  await expect.poll(() => host.heard("notifications/tools/list_changed").length).toBeGreaterThan(0);
  expect((await host.listed()).slice(0, -3)).toEqual(["kept__count", "added__echo"]);
  expect(textOf(await host.call("kept__count"))).toBe("2");
  expect(textOf(await host.call("kept__echo"))).toContain("not allowed");
  expect(jsonOf(await host.call("moved__env")).env.EDITION).toBe("2");
  expect(textOf(await host.call("removed__echo"))).toContain("Unknown tool");

  release();
  expect((await Promise.all(inFlight)).map(jsonOf)).toEqual([{ action: "accept" }, { action: "accept" }]);
  await expect.poll(() => [moved.pids()[0], removed.pids()[0]].filter(isRunning)).toEqual([]);
});

test("an empty, half-saved or missing file leaves the last good config in force", async () => {
  const { box, host, mock } = await withMock();
  await host.call("mock__count");
  const file = box.configure("");
  expect(textOf(await host.call("mock__echo"))).toBe("{}");
  box.configure('{"mock": {"upstr');
  await expect.poll(() => host.stderr).toContain("last good config");
  rmSync(file);
  await expect.poll(() => host.stderr).toContain("no such file");
  renameSync(box.write("saved", { mock: { upstream: mock.upstream, used: ["count"] } }), file);
  await expect.poll(host.listed).toContain("mock__count");
  expect(textOf(await host.call("mock__count"))).toBe("2");
});

test("a config that is a link is followed, under --server too", async () => {
  const box = sandbox();
  const { upstream } = box.mock();
  const link = join(box.dir, "link.json");
  symlinkSync(box.write("dotfiles/servers.json", { mock: { upstream } }), link);
  const host = await startHost(box, { args: ["--config", link, "--server", "mock"] });
  await host.call("echo");
  box.write("dotfiles/servers.json", { mock: { upstream, used: ["echo"] }, other: { upstream, used: ["*"] } });
  await expect.poll(host.listed).toEqual(["echo", "discover", "describe", "call"]);
});

test.each([
  ["is made anew", (folder) => rmSync(folder, { recursive: true })],
  ["is swapped", (folder) => renameSync(folder, `${folder}.old`)],
  [
    "becomes a link",
    (folder) => {
      rmSync(folder, { recursive: true });
      mkdirSync(`${folder}.new`);
      symlinkSync(`${folder}.new`, folder);
    },
  ],
])("each save decides the very next call, after the config's folder %s", async (_, replace) => {
  const { box, host, mock } = await withMock();
  await host.call("mock__count");
  replace(box.home);
  for (let save = 0; save < 40; save++) {
    // Both versions have the same size.
    box.configure({ mock: { upstream: mock.upstream, deny: [save % 2 ? "count" : "other"] } });
    expect(textOf(await host.call("mock__count")).includes("not allowed")).toBe(save % 2 === 1);
  }
  expect(mock.pids()).toHaveLength(1);
});

test("the first config is found, though the home did not exist at the start", async () => {
  const box = sandbox();
  const host = await startHost(box);
  box.configure({ mock: { upstream: box.mock().upstream } });
  expect(textOf(await host.call("mock__count"))).toBe("1");
});

test("a server that --only or --server names can leave the config, and come back", async () => {
  const box = sandbox();
  const entry = { upstream: box.mock().upstream };
  box.configure({ a: entry, b: entry });
  const several = await startHost(box, { args: ["--only", "a,b,gone"] });
  const single = await startHost(box, { args: ["--server", "a"] });
  await expect.poll(() => several.stderr).toContain('Unknown server "gone"');
  box.configure({ b: { ...entry, deny: ["echo"] } });
  expect(textOf(await several.call("b__echo"))).toContain("not allowed");
  expect(textOf(await several.call("b__count"))).toBe("1");
  expect((await single.call("count")).isError).toBe(true);
  box.configure({ a: entry });
  expect(textOf(await single.call("count"))).toBe("1");
});

test("a rule holds though a mistake at the top level was saved with it", async () => {
  const { box, host, mock } = await withMock();
  await host.call("mock__count");
  box.configure({ $defaults: { deny: ["env"], oops: 1 }, mock: { upstream: mock.upstream, deny: ["echo"] } });
  for (const tool of ["mock__env", "mock__echo"]) expect(textOf(await host.call(tool))).toContain("not allowed");
  expect(textOf(await host.call("mock__count"))).toBe("2");
});

test("a running script's next call is judged by the new config", async () => {
  const box = sandbox();
  const { upstream } = box.mock();
  box.configure({ mock: { upstream } });
  const answer = () => {
    box.configure({ mock: { upstream, deny: ["count"] } });
    return { action: "accept" };
  };
  const host = await startHost(box, { capabilities: { elicitation: {} }, answer });
  const code = 'await call("mock__ask", {method: "elicitation/create"}); return await call("mock__count")';
  expect(textOf(await host.call("facade__run", { code }))).toContain("not allowed");
});
