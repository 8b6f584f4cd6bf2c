import { expect, test } from "vitest";
import { StderrLog } from "../../src/home/logs.ts";

const SECRET = "q7Zr2LmX 9vKd&4TnB8wYc";

function logOf(...chunks) {
  const log = new StderrLog({}, "s", { entry: "s" }, new Set([SECRET]));
  for (const chunk of chunks) log.append(Buffer.from(chunk));
  return log.excerpt();
}

test("a secret is masked over chunks and colours, and before all of it has come", () => {
  expect(logOf("key q7Zr2L", "mX \x1b[1m9vKd&4T", "nB8wYc\n")).toBe("key ***");
  expect(logOf("key q7Zr2LmX 9vKd\\u00")).toMatch(/^key \*\*\*(\\u00)?$/);
});

test("the end of a secret is masked when its start is no longer held", () => {
  for (let padding = 159_980; padding < 159_996; padding++) {
    expect(logOf(SECRET, "\n".repeat(padding))).not.toContain("wYc");
  }
});
