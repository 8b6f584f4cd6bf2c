import { execFile } from "node:child_process";
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { UsageRecord } from "../../src/home/usage.ts";
import { readUsage } from "../../src/home/usage-files.ts";
import { testOrigin } from "../support/origin.ts";
import { ROOT, sandbox } from "../support/sandbox.ts";

const SERVER = { name: "a", entry: "entry" };

function setUp() {
  const box = sandbox();
  const origin = testOrigin({ env: box.env });
  return { box, folder: join(box.home, "usage"), origin, usage: new UsageRecord(origin) };
}

test("processes that save at once lose none of each other's counts", async () => {
  const { box, folder, origin } = setUp();
  const program = box.write(
    "count.mjs",
    `import { UsageRecord } from "${pathToFileURL(join(ROOT, "src/home/usage.ts"))}";
    const usage = new UsageRecord({ home: ${JSON.stringify(box.home)} });
    for (let call = 0; call < 100; call++) {
      usage.record(${JSON.stringify(SERVER)}, "t", 2, call % 10 === 0);
      await usage.flush();
    }`,
  );
  const count = () => promisify(execFile)(process.execPath, ["--import", "tsx", program], { env: box.env, cwd: ROOT });
  await Promise.all([count(), count(), count(), count()]);
  expect(readdirSync(folder)).toContain("total.json");
  expect(await readUsage(origin)).toMatchObject([{ calls: 400, errors: 40, totalMs: 800, maxMs: 2 }]);
  if (process.platform !== "win32") expect(statSync(join(folder, "total.json")).mode & 0o777).toBe(0o600);
});

test("a batch that a crash left behind is not counted twice, and a damaged one costs only itself", async () => {
  const { folder, origin, usage } = setUp();
  usage.record(SERVER, "t", 1, false);
  await usage.flush();
  const batch = join(folder, readdirSync(folder)[0]);
  const bytes = readFileSync(batch);
  await readUsage(origin);
  writeFileSync(batch, bytes);
  writeFileSync(join(folder, "batch-torn.json"), "{");
  expect(await readUsage(origin)).toMatchObject([{ calls: 1 }]);
  expect(readdirSync(folder)).toEqual(["total.json"]);
});

test("the record is bounded", async () => {
  const { origin, usage } = setUp();
  for (let index = 0; index < 6000; index++) usage.record(SERVER, `t${index}`, 1, false);
  await usage.flush();
  expect(await readUsage(origin)).toHaveLength(5000);
});
