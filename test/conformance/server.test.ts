import { execFile } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { FACADE, ROOT, sandbox } from "../support/sandbox.ts";
import { bridge } from "./server-bridge.ts";

// The suite does not load on Node 20.
const BUN = join(ROOT, "node_modules/.bin/bun");
const SUITE = join(ROOT, "node_modules/@modelcontextprotocol/conformance/dist/index.js");
const FIXTURE = { command: process.execPath, args: [join(import.meta.dirname, "server-fixture.mjs")] };
/** Of 32. The other one is about resuming an HTTP stream, which the bridge does not offer. */
const MIN_PASSING = 31;

test("the server scenarios go the same behind the gateway as for the fixture alone", async () => {
  const box = sandbox();
  box.configure({ fixture: { upstream: FIXTURE, used: ["*"], compress: false } });
  const [direct, relayed] = await Promise.all([
    runSuite(box, "direct", FIXTURE),
    runSuite(box, "relayed", { command: process.execPath, args: [FACADE, "--server", "fixture"] }),
  ]);

  const passing = Object.keys(direct).filter((scenario) => passed(direct[scenario]));
  expect(passing.length, JSON.stringify(direct, null, 1)).toBeGreaterThanOrEqual(MIN_PASSING);
  for (const scenario of passing) expect.soft(relayed[scenario], scenario).toEqual(direct[scenario]);
}, 240_000);

/** Each scenario's checks, with the results that they saw: some pass on any text, even an error's. */
async function runSuite(box, label, program) {
  const url = await bridge({ ...program, env: box.env });
  const folder = join(box.dir, label);
  const args = [
    SUITE,
    "server",
    "--url",
    url,
    "--suite",
    "all",
    "--spec-version",
    "2025-11-25",
    "--output-dir",
    folder,
  ];
  await new Promise((resolve, reject) =>
    // It exits with 1 if any check failed, which the saved checks tell better.
    execFile(BUN, args, { env: box.env, cwd: box.dir }, (error, stdout) =>
      stdout.includes("Total:") ? resolve() : reject(error ?? new Error(stdout)),
    ),
  );
  return Object.fromEntries(
    readdirSync(folder)
      .filter((name) => existsSync(join(folder, name, "checks.json")))
      .map((name) => [
        name.replace(/^server-|-\d{4}-\d\d-\d\dT.*$/g, ""),
        JSON.parse(readFileSync(join(folder, name, "checks.json"), "utf8"))
          .filter(({ status }) => status !== "INFO")
          .map(({ id, status, errorMessage, details }) => ({ id, status, errorMessage, result: details?.result })),
      ]),
  );
}

function passed(checks) {
  return checks.length > 0 && checks.every(({ status }) => status === "SUCCESS");
}
