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
const WITHOUT_TOOLS = ["initialize", "request-metadata", "json-schema-ref-no-deref", "sep-2640-client-no-prefetch"];
const MODERN = "2026-07-28";
/** Real providers name another issuer than their address, so that is tolerated on purpose. */
const NOT_APPLICABLE = ["auth/metadata-issuer-mismatch"];
/** The suite lets the client fail in these, and it has to fail for the right reason. */
const REFUSALS = {
  "auth/resource-mismatch": "meant for another server",
  "auth/iss-supported-missing": "does not say who it came from",
  "auth/iss-wrong-issuer": "the answer came from",
  "auth/iss-unexpected": "the answer came from",
  "auth/iss-normalized": "the answer came from",
  "auth/scope-retry-limit": "insufficient_scope",
  "sep-2640-client-verify-digest": "its digest differs",
  "sep-2640-client-verify-size": "its size differs",
  "sep-2640-client-verify-frontmatter": "its frontmatter differs",
};

const listing = execFileSync(BUN, [SUITE, "list", "--client"], { env: sandbox().env, encoding: "utf8" });
/** Each with the revisions that it is for. Those of the logins' extensions do not apply: docs/protocol.md says why. */
const scenarios = [...listing.matchAll(/^ +- (\S+) \[(.*)\]/gm)].map(([, name, tags]) => [name, tags.split(",")]);
const applies = ([name, tags]) =>
  !(tags.includes("extension") && name.startsWith("auth/")) && !NOT_APPLICABLE.includes(name);
/** A scenario that is for both eras runs in each, except those of logins, which are slow and the same in both. */
const runs = scenarios.filter(applies).flatMap(([name, tags]) => {
  if (tags.includes("extension")) return [[name, MODERN]];
  const newestOfEachEra = [tags.findLast((tag) => tag < MODERN), tags.find((tag) => tag === MODERN)];
  return newestOfEachEra
    .filter(Boolean)
    .slice(name.startsWith("auth/") ? -1 : 0)
    .map((revision) => [name, revision]);
});

test("the docs name each scenario that is not run", () => {
  const docs = readFileSync(join(ROOT, "docs/protocol.md"), "utf8");
  expect(scenarios).toHaveLength(48);
  expect(scenarios.filter((scenario) => !applies(scenario) && !docs.includes(`\`${scenario[0]}\``))).toEqual([]);
});

test.each(runs)("client scenario %s in %s", async (scenario, revision) => {
  const box = sandbox();
  const folder = join(box.dir, "results");
  const args = [SUITE, "client", "--command", DRIVER, "--scenario", scenario, "--output-dir", folder];
  // An extension belongs to no revision.
  if (!scenario.startsWith("sep-2640")) args.push("--spec-version", revision);
  // Its exit status says less than the results that it saves.
  const report = await new Promise((resolve) =>
    execFile(BUN, args, { env: { ...box.env, BROWSER }, cwd: box.dir }, (_error, stdout, stderr) =>
      resolve(stdout + stderr),
    ),
  );
  const saved = dirname(readdirSync(folder, { recursive: true }).find((name) => name.endsWith("checks.json")));
  const read = (name) => readFileSync(join(folder, saved, name), "utf8");
  const checks = JSON.parse(read("checks.json")).filter(({ status }) => status !== "INFO" && status !== "SKIPPED");
  expect(checks.length, report).toBeGreaterThan(0);
  expect(
    checks.filter((check) => check.status !== "SUCCESS" && !isOnlyLate(check)),
    report,
  ).toEqual([]);
  if (scenario in REFUSALS) expect(read("stderr.txt")).toContain(REFUSALS[scenario]);
  else expect(read("stdout.txt"), report).toMatch(WITHOUT_TOOLS.includes(scenario) ? /done/ : /called .*done/s);
});

/** A busy machine may reconnect late. Too early is still a failure. */
function isOnlyLate({ id, details }) {
  return id === "client-sse-retry-timing" && details?.actualDelayMs > details?.expectedRetryMs;
}
