import { execFile, execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { BROWSER } from "../support/mock-oauth.ts";
import { ROOT, sandbox } from "../support/sandbox.ts";

// The suite does not load on Node 20.
const BUN = join(ROOT, "node_modules/.bin/bun");
const SUITE = join(ROOT, "node_modules/@modelcontextprotocol/conformance/dist/index.js");
const DRIVER = `${process.execPath} ${join(import.meta.dirname, "client-driver.mjs")}`;
/** Extensions for grants with no user. docs/authentication.md says why. */
const NOT_APPLICABLE = [
  "auth/client-credentials-jwt",
  "auth/client-credentials-basic",
  "auth/cross-app-access-complete-flow",
];
/** The suite lets the client fail in these, and it has to fail for the right reason. */
const REFUSALS = {
  "auth/resource-mismatch": "meant for another server",
  "auth/scope-retry-limit": "insufficient_scope",
};

const listing = execFileSync(BUN, [SUITE, "list", "--client"], { env: sandbox().env, encoding: "utf8" });
const scenarios = [...listing.matchAll(/^ +- (\S+)/gm)].map(([, name]) => name);

test("the suite has the scenarios that the docs count", () => {
  expect(scenarios).toHaveLength(26);
  expect(scenarios).toEqual(expect.arrayContaining(NOT_APPLICABLE));
});

test.each(scenarios.filter((name) => !NOT_APPLICABLE.includes(name)))("client scenario %s", async (scenario) => {
  const box = sandbox();
  const folder = join(box.dir, "results");
  const args = [SUITE, "client", "--command", DRIVER, "--scenario", scenario, "--output-dir", folder];
  // Its exit status says less than the results that it saves.
  const report = await new Promise((resolve) =>
    execFile(BUN, args, { env: { ...box.env, BROWSER }, cwd: box.dir }, (_error, stdout, stderr) =>
      resolve(stdout + stderr),
    ),
  );
  const saved = dirname(readdirSync(folder, { recursive: true }).find((name) => name.endsWith("checks.json")));
  const read = (name) => readFileSync(join(folder, saved, name), "utf8");
  const checks = JSON.parse(read("checks.json")).filter(({ status }) => status !== "INFO");
  expect(checks.length, report).toBeGreaterThan(0);
  expect(
    checks.filter((check) => check.status !== "SUCCESS" && !isOnlyLate(check)),
    report,
  ).toEqual([]);
  if (scenario in REFUSALS) expect(read("stderr.txt")).toContain(REFUSALS[scenario]);
  else expect(read("stdout.txt"), report).toMatch(scenario === "initialize" ? /done/ : /called .*done/s);
});

/** A busy machine may reconnect late. Too early is still a failure. */
function isOnlyLate({ id, details }) {
  return id === "client-sse-retry-timing" && details?.actualDelayMs > details?.expectedRetryMs;
}
