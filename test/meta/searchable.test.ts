import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { sampleQueries, sampleSources } from "../../bench/ranking/sample.ts";
import { startHost, warm } from "../support/host.ts";
import { sandbox, tool } from "../support/sandbox.ts";

const READ_ONLY = { annotations: { readOnlyHint: true } };

async function stored(options = {}, settings = {}) {
  const box = sandbox();
  const mock = box.mock({ tools: [tool("get_walrus", READ_ONLY), tool("feed_walrus")], ...options });
  const configure = (own, others = {}) => box.configure({ mock: { upstream: mock.upstream, ...own }, ...others });
  configure(settings);
  await warm(box);
  return { box, mock, configure, files: ["mock.index", "mock.lines"].map((name) => join(box.home, "derived", name)) };
}

/** What a new gateway answers. */
async function ask(box, ...inputs) {
  const host = await startHost(box);
  const answers = [];
  for (const input of inputs) answers.push(await host.discover(input));
  await host.close();
  return { text: answers.join("\n"), stderr: host.stderr };
}

const WALRUS = { query: "walrus" };

test("answers and warnings are the same with it, without it and when it is damaged", async () => {
  const tools = sampleSources.flatMap((source) => source.tools);
  const { box, mock, files } = await stored({ tools, instructions: "Be kind." }, { deny: ["misspelt"] });
  const inputs = [...sampleQueries.map(({ query }) => ({ query })), {}, { server: "mock", limit: 200 }];
  const withIt = await ask(box, ...inputs);
  expect(withIt.text).toContain("# mock says: Be kind.");
  expect(withIt.stderr).toContain("misspelt");
  for (const file of files) {
    const bytes = readFileSync(file);
    rmSync(file);
    expect(await ask(box, ...inputs)).toEqual(withIt);
    writeFileSync(file, bytes.subarray(0, -10));
    expect(await ask(box, ...inputs)).toEqual(withIt);
    expect(readFileSync(file).equals(bytes)).toBe(true);
  }
  expect(mock.pids()).toHaveLength(1);
});

test("spares reading the catalog, and follows it when its server changes it", async () => {
  const { box, files } = await stored({ tools: [tool("add", { description: "Counts walruses." })] });
  const host = await startHost(box);
  await host.discover(WALRUS);
  await host.call("mock__add", { item: tool("wash_walrus") });
  await host.discover(WALRUS);
  await host.close();
  for (const file of files) writeFileSync(file, readFileSync(file, "latin1").replaceAll("Counts", "Marked"), "latin1");
  expect((await ask(box, WALRUS)).text).toMatch(/mock__wash_walrus.*Marked walruses/s);
});

test("follows the settings, from one start to the next", async () => {
  const { box, configure, files } = await stored();
  for (const settings of [{ deny: ["feed*"] }, { allow: ["get*"] }, { readOnly: true }]) {
    configure({});
    expect((await ask(box, WALRUS)).text).toContain("feed_walrus");
    configure(settings);
    expect((await ask(box, WALRUS, { server: "mock" })).text).not.toContain("feed");
    for (const file of files) expect(readFileSync(file, "utf8")).not.toContain("feed_walrus");
  }
  configure({});
  expect((await ask(box, WALRUS)).text).not.toContain("[read]");
  configure({}, { facade: { used: ["read"] } });
  expect((await ask(box, WALRUS)).text).toContain("mock__get_walrus() [read]");
});

test("gives way to a tool being denied while the gateway runs", async () => {
  const { box, configure } = await stored();
  const host = await startHost(box);
  const found = () => host.discover(WALRUS);
  expect(await found()).toContain("feed_walrus");
  configure({ deny: ["feed*"] });
  await expect.poll(found).not.toContain("feed_walrus");
  expect(await found()).toContain("get_walrus");
});

test("expires with its catalog", async () => {
  const { box, mock } = await stored();
  mock.change({ tools: [tool("wash_walrus")] });
  expect((await ask(box, WALRUS)).text).toContain("feed_walrus");
  const later = box.write("later.cjs", "const { now } = Date; Date.now = () => now() + 8 * 24 * 60 * 60 * 1000;");
  const host = await startHost(box, { env: { NODE_OPTIONS: `--require ${JSON.stringify(later)}` } });
  expect(await host.discover(WALRUS)).toMatch(/^mock__wash_walrus\(\)[^,\n]*$/);
});
