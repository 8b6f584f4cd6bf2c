import { join } from "node:path";
import { expect, test } from "vitest";
import { startServer, tokenFor } from "../serve/server.ts";
import { sandbox } from "../support/sandbox.ts";
import { runSuite, withToken } from "./suite.ts";

const FIXTURE = join(import.meta.dirname, "server-fixture.mjs");
const MAY_FAIL_AS_A_TOOL = ["tools-call-error"];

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
    const outcomes = await runSuite(box, `${await withToken(port, tokenFor(box, "suite"))}/mcp/fixture`, [
      "--suite",
      "all",
      "--spec-version",
      revision,
    ]);

    expect.soft(outcomes).toHaveLength(scenarios);
    for (const { scenario, checks } of outcomes) {
      const problems = checks.filter(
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
