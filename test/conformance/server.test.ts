import { execFile } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { request as httpRequest } from "node:http";
import { join } from "node:path";
import { expect, test } from "vitest";
import { startServer, tokenFor } from "../serve/server.ts";
import { listen } from "../support/mock-http.ts";
import { ROOT, sandbox } from "../support/sandbox.ts";

// The suite does not load on Node 20.
const BUN = join(ROOT, "node_modules/.bin/bun");
const SUITE = join(ROOT, "node_modules/@modelcontextprotocol/conformance/dist/index.js");
const FIXTURE = join(import.meta.dirname, "server-fixture.mjs");
const MAY_FAIL_AS_A_TOOL = ["tools-call-error"];
/** A listed schema is rewritten on purpose, since model APIs refuse a root `allOf`. `describe` gives the original. */
const KNOWN_FAILURES = ["sep-2106-composition-keywords-preserved", "sep-2106-anchor-keyword-preserved"];

test.each([
  { era: "legacy", revision: "2025-11-25", scenarios: 33 },
  { era: "modern", revision: "2026-07-28", scenarios: 40 },
])(
  "serve passes the $scenarios server scenarios of $revision",
  async ({ era, revision, scenarios }) => {
    const box = sandbox();
    const upstream = { command: process.execPath, args: [FIXTURE, era] };
    box.configure({ fixture: { upstream, used: ["*"], compress: false } });
    const { port } = await startServer(box);
    const outcomes = await runSuite(box, `${await withToken(port, tokenFor(box, "suite"))}/mcp/fixture`, revision);

    expect.soft(outcomes).toHaveLength(scenarios);
    for (const { scenario, checks } of outcomes) {
      const problems = checks
        .filter(({ id }) => !KNOWN_FAILURES.includes(id))
        .filter(
          // Some checks pass on any text, even an error's.
          ({ status, details }) =>
            status === "FAILURE" ||
            status === "WARNING" ||
            (details?.result?.isError && !MAY_FAIL_AS_A_TOOL.includes(scenario)),
        );
      expect
        .soft(
          problems.map(({ id, errorMessage, details }) => `${id}: ${errorMessage ?? JSON.stringify(details)}`),
          scenario,
        )
        .toEqual([]);
      expect
        .soft(
          checks.map(({ status }) => status),
          scenario,
        )
        .toContain("SUCCESS");
    }
  },
  240_000,
);

/** The suite cannot send a token, so this adds one and changes nothing else. */
async function withToken(port, token) {
  const { origin } = await listen((request, response) => {
    const { method, url: path, rawHeaders } = request;
    const headers = [...rawHeaders, "authorization", `Bearer ${token}`];
    const onward = httpRequest({ host: "127.0.0.1", port, method, path, headers, agent: false }, (reply) => {
      response.writeHead(reply.statusCode, reply.rawHeaders).flushHeaders();
      reply.pipe(response);
    });
    request.pipe(onward.on("error", () => response.destroy()));
    response.on("close", () => onward.destroy());
  });
  return origin;
}

async function runSuite(box, url, revision) {
  const folder = join(box.dir, "results");
  const args = [SUITE, "server", "--url", url, "--suite", "all", "--spec-version", revision, "--output-dir", folder];
  await new Promise((resolve, reject) =>
    // It exits with 1 if any check failed, which the saved checks tell better.
    execFile(BUN, args, { env: box.env, cwd: box.dir }, (error, stdout) =>
      stdout.includes("Total:") ? resolve() : reject(error ?? new Error(stdout)),
    ),
  );
  return readdirSync(folder).map((name) => ({
    scenario: name.replace(/^server-|-\d{4}-\d\d-\d\dT.*$/g, ""),
    checks: JSON.parse(readFileSync(join(folder, name, "checks.json"), "utf8")),
  }));
}
