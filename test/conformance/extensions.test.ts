import { expect, test } from "vitest";
import { startServer, tokenFor } from "../serve/server.ts";
import { extensionServer } from "../support/extensions.ts";
import { sandbox } from "../support/sandbox.ts";
import { runSuite, withToken } from "./suite.ts";

const SCENARIOS = [
  ..."lifecycle capability-negotiation wire-fields request-state-removal mrtr-input request-headers dispatch-and-envelope status-notifications required-task-error mrtr-composition"
    .split(" ")
    .map((name) => `tasks-${name}`),
  ...["directory", "enumeration", "manifest"].map((name) => `sep-2640-skills-${name}`),
];
const EXCEPTIONS = {
  // The suite skips this for every server.
  "tasks-status-notifications": ["tasks-status-notifications"],
  // It wants an error for a host without tasks, to which the gateway gives the result.
  "tasks-required-task-error": ["sep-2663-server-returns-missing-capability-when-required"],
};

test("serve passes the task and skill scenarios, but for refusing a host without tasks", async () => {
  const box = sandbox();
  box.configure({ fixture: { upstream: extensionServer(box, { modern: true }).upstream, used: ["*"] } });
  const { port } = await startServer(box);
  const url = `${await withToken(port, tokenFor(box, "suite"))}/mcp/fixture`;
  for (const scenario of SCENARIOS) {
    const [{ checks }] = await runSuite(box, url, ["--scenario", scenario], scenario);
    const others = checks.filter(({ status }) => status !== "SUCCESS" && status !== "INFO");
    expect
      .soft(
        others.map(({ id }) => id),
        scenario,
      )
      .toEqual(EXCEPTIONS[scenario] ?? []);
    expect.soft(checks.length, scenario).toBeGreaterThan(0);
  }
}, 240_000);
