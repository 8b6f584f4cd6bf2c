import { expect, test } from "vitest";
import { sampleSources } from "../../bench/ranking/sample.ts";
import { startHost } from "../support/host.ts";
import { sandbox, tool } from "../support/sandbox.ts";

test("a search that has probably missed says so, and how to ask again", async () => {
  const box = sandbox();
  const zoo = ["feed", "wash", "weigh", "count", "move"].map((verb) => tool(`${verb}_walrus`));
  box.configure({
    zoo: { upstream: box.mock({ tools: [...zoo, tool("list_keepers", { description: "사육사 목록" })] }).upstream },
    work: { upstream: box.mock({ tools: sampleSources.flatMap((source) => source.tools) }).upstream },
  });
  const host = await startHost(box);
  const toolLines = (text) => text.split("\n").filter((line) => !line.startsWith("#"));

  const query = "walrus saxophone orchestra rehearsal";
  const weak = await host.discover({ query });
  expect(weak).toMatch(/^# Weak match: nothing matches "saxophone", "orchestra", "rehearsal"\./);
  expect(toolLines(weak)).toHaveLength(3);
  expect(weak).toMatch(/more: pass offset 3\.\n# zoo covers: walrus, .*keepers/);
  expect(await host.discover({ query, offset: 3 })).not.toContain("Weak match");
  expect(toolLines(await host.discover({ query, limit: 5 }))).toHaveLength(5);

  for (const good of ["feed the walrus", "walrus", "zoo", "zoo__wash_walrus", "사육사 목록"]) {
    expect(await host.discover({ query: good })).not.toMatch(/Weak match|English/);
  }
  for (const foreign of ["바다코끼리 먹이", "покормить walrus"]) {
    expect(await host.discover({ query: foreign })).toContain("English as a rule");
  }
  await host.close();
});
