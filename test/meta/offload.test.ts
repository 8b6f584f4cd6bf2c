import { Worker } from "node:worker_threads";
import { expect, test, vi } from "vitest";
import { startWorker } from "../../src/config/worker.ts";
import { loadResult } from "../../src/home/results.ts";
import { selector } from "../../src/meta/results/fit.ts";
import { Json } from "../../src/wire/json.ts";
import { sandbox } from "../support/sandbox.ts";

vi.mock("../../src/config/worker.ts");

const RESULT = Json.of({ content: [], structuredContent: { id: 7, padding: "x".repeat(1e6) } });
const textOf = (result) => result.value.content[0].text;

test.each([
  () => new Worker("throw new Error('damaged')", { eval: true }),
  () => {
    throw new Error("no more threads");
  },
])("with no thread, the work is done without one (%#)", async (start) => {
  vi.mocked(startWorker).mockImplementation(start);
  expect(textOf(await selector("id", { origin: { home: sandbox().home }, servers: [] })(RESULT))).toBe("7");
});

test("a thread that dies leaves the result stored", async () => {
  const dying = "require('node:worker_threads').parentPort.postMessage({ started: true }); process.exit(1)";
  vi.mocked(startWorker).mockImplementation(() => new Worker(dying, { eval: true }));
  const origin = { home: sandbox().home };
  const [handle] = /res_\w+/.exec(textOf(await selector("id", { origin, servers: [] })(RESULT)));
  expect((await loadResult(origin, handle)).value.structuredContent.id).toBe(7);
});
