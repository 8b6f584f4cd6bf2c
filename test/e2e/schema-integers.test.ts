import { expect, test } from "vitest";
import { extensionServer } from "../support/extensions.ts";
import { run, startHost, textOf, warm } from "../support/host.ts";
import { sandbox } from "../support/sandbox.ts";

test("large integers in a schema keep their digits wherever it is shown, from the cache too", async () => {
  const box = sandbox();
  const server = extensionServer(box);
  box.configure({ a: { upstream: server.upstream, used: ["greet"] } });
  await warm(box);
  const host = await startHost(box);
  for (const shown of [
    (await host.request("tools/list")).line,
    textOf(await host.tool("describe", { tool: "a__greet" })),
    await host.discover({ query: "greet" }),
    (await run(box, ["describe", "a__greet"])).stdout,
    (await run(box, ["tools", "--json"])).stdout,
  ]) {
    expect(shown).toMatch(/9007199254740993[,|]\s*9007199254740992/);
    expect(shown).not.toContain("digits");
  }
  expect(server.pids()).toHaveLength(1);
});
