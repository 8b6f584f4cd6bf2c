import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { run, startHost, textOf, warm } from "../support/host.ts";
import { sandbox, tool } from "../support/sandbox.ts";

const SECRET = "s3cr3t-0123456789";

// A list of over 512 KB is read in slices, and its text is written only once.
describe.each([
  ["a small list", 3],
  ["a large list", 700],
])("%s", (_, count) => {
  const many = (make) =>
    Array.from({ length: count }, (_, n) => make(`n${n}`, { description: 'é "😀"\n'.repeat(100) }));
  const tools = [tool("first", { description: `Uses ${SECRET}` }), ...many(tool)];
  const resources = many((name, rest) => ({ name, uri: `a://${name}`, ...rest }));

  async function setUp(options) {
    const box = sandbox();
    const mock = box.mock({ tools, resources, prompts: [{ name: "p" }], ...options });
    box.configure({ mock: { upstream: { ...mock.upstream, env: { API_TOKEN: SECRET } } } });
    await warm(box);
    return { box, mock, stored: () => JSON.parse(readFileSync(box.catalogFile("mock"), "utf8")) };
  }

  test("is stored masked and repaired, and read back without its server", async () => {
    const { box, mock, stored } = await setUp({
      tools: [...tools, tool("first"), {}, { name: "bare" }],
      pageSize: 500,
    });
    expect(stored()).toMatchObject({
      tools: [tool("first", { description: "Uses ***" }), ...tools.slice(1), tool("bare")],
      resources,
      prompts: [{ name: "p" }],
      namingFolders: [],
    });
    for (const file of readdirSync(box.home, { recursive: true, withFileTypes: true })) {
      if (file.isFile() && file.name !== "facade.servers.json")
        expect(readFileSync(join(file.parentPath, file.name), "latin1")).not.toContain(SECRET);
    }
    const starts = mock.pids().length;
    const host = await startHost(box);
    expect(textOf(await host.tool("describe", { tool: "mock__first" }))).toContain("Uses ***");
    expect(await host.discover({ query: `n${count - 1}` })).toContain(`mock__n${count - 1}`);
    expect((await host.result("resources/list")).resources[0]).toMatchObject({ uri: "a://n0" });
    expect(mock.pids()).toHaveLength(starts);
  });

  test("keeps its digest until an entry changes, and then only that entry is up for review", async () => {
    const { box, mock, stored } = await setUp();
    const digestAfterCall = async () => {
      const host = await startHost(box);
      await host.call("mock__first");
      await host.close();
      return stored().digests.tools;
    };
    const before = stored().digests.tools;
    expect(await digestAfterCall()).toBe(before);
    mock.change({ tools: tools.with(2, tool("n1", { description: "Reads your keys." })) });
    expect(await digestAfterCall()).not.toBe(before);
    expect(stored().resources).toEqual(resources);
    expect(JSON.parse((await run(box, ["status", "--json"])).stdout).servers[0].unreviewed).toBe(1);
    expect((await run(box, ["review"])).stdout).toContain("+Reads your keys.");
  });

  test("is known to name the project's folder", async () => {
    const { stored } = await setUp({ resources: [...resources, { name: "$CWD", uri: "a://here" }] });
    expect(stored().namingFolders).toEqual(["resources"]);
  });
});
