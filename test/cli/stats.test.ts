import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { entryId } from "../../src/home/files.ts";
import { UsageRecord } from "../../src/home/usage.ts";
import { run } from "../support/host.ts";
import { testOrigin } from "../support/origin.ts";
import { sandbox, tool } from "../support/sandbox.ts";

const TOOLS = ["mine", "often", "rare", "failing", "denied"].map((name) =>
  tool(name, { description: "Word. ".repeat(200) }),
);

/** Records calls as a gateway on the box's config would. */
function recordIn(box) {
  const origin = testOrigin({ env: box.env });
  const usage = new UsageRecord(origin);
  const record = (name, ...call) => usage.record({ name, entry: entryId({ name }, origin) }, ...call);
  return { record, flush: () => usage.flush() };
}

async function setUp(configText) {
  const box = sandbox();
  const mock = box.mock({ tools: TOOLS });
  const file = box.configure(configText(JSON.stringify(mock.upstream)));
  const usage = recordIn(box);
  for (const name of ["often", "failing", "denied", "gone"]) {
    for (let ms = 10; ms <= 50; ms += 10) usage.record("a", name, ms, name === "failing");
  }
  usage.record("a", "rare", 1, false);
  usage.record("elsewhere", "often", 1, false);
  await usage.flush();
  await run(box, ["refresh"]);
  return { box, mock, text: () => readFileSync(file, "utf8") };
}

test("stats shows counts, savings and a suggestion, and starts and changes nothing", async () => {
  const { box, mock, text } = await setUp((upstream) => `{"a": {"upstream": ${upstream}, "deny": ["denied"]}}`);
  const [starts, before] = [mock.pids().length, text()];
  const { stdout } = await run(box, ["stats"]);
  expect(stdout).toMatch(/^a__failing +5 +5 +30 ms +50 ms +just now$/m);
  expect(stdout).toMatch(/^ {2}a +~[\d,]+ +█+$/m);
  expect(stdout).toMatch(/^ {2}a: often \(/m);
  expect(stdout).not.toContain("elsewhere");
  expect([mock.pids().length, text()]).toEqual([starts, before]);
});

test("stats claims no tokens under the profile of a host with a tool search", async () => {
  const { box } = await setUp((upstream) => `{"$profiles": {"codex": {}, "zed": {}}, "a": {"upstream": ${upstream}}}`);
  expect((await run(box, ["stats", "--profile", "zed"])).stdout).toContain("without the gateway");
  expect((await run(box, ["stats", "--profile", "codex"])).stdout).not.toContain("without the gateway");
});

test.each([
  [
    "a list with a comment",
    (upstream) => `\uFEFF{\r\n\t"a": {"upstream": ${upstream}, "deny": ["denied"], "used": ["m*" /* kept */]},\r\n}`,
    ['"m*" /*', '"m*", "often" /*'],
  ],
  [
    "a list that came from $defaults",
    (upstream) => `{"$defaults": {"used": ["mine"]}, "a": {"upstream": ${upstream}, "deny": ["denied"]}}`,
    ['["denied"]', '["denied"],"used":["mine","often"]'],
  ],
  [
    "a host's file",
    (upstream) =>
      `{\n  "mcpServers": {\n    "a": {\n      ${upstream.slice(1, -1)},\n      "excludeTools": ["denied"]\n    }\n  }\n}\n`,
    ['["denied"]', '["denied"],\n      "used": [\n        "often"\n      ]'],
  ],
])("--apply adds to %s, once", async (_name, configText, [from, to]) => {
  const { box, text } = await setUp(configText);
  const expected = text().replace(from, to);
  expect((await run(box, ["stats", "--apply"])).status).toBe(0);
  expect(text()).toBe(expected);
  expect(JSON.parse((await run(box, ["stats", "--apply", "--json"])).stdout)).toMatchObject({
    suggested: [],
    written: null,
  });
  expect((await run(box, ["tools"])).stdout).toContain("a__often");
});

test("--apply makes the entries that the config lacks, or the config itself", async () => {
  const box = sandbox();
  const { tools } = JSON.parse((await run(box, ["tools", "--all", "--json"])).stdout);
  const name = tools[0].name.slice("t__".length);
  const usage = recordIn(box);
  for (let call = 0; call < 5; call++) {
    usage.record("t", name, 1, false);
    usage.record("facade", "status", 1, false);
  }
  await usage.flush();
  const { written } = JSON.parse((await run(box, ["stats", "--apply", "--json"])).stdout);
  expect(JSON.parse(readFileSync(written, "utf8"))).toEqual({
    t: { upstream: { builtin: "toolbox" }, used: [name] },
    facade: { used: ["status"] },
  });
});
