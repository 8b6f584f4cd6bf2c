import { expect, test } from "vitest";
import { nearest } from "../../src/text/nearest.ts";

const KNOWN = ["deny", "used", "readOnly", "get_issues", "get_issue", "a"];

test.each([
  ["dney", ["deny"]],
  ["READ_ONLY", ["readOnly"]],
  ["get_isue", ["get_issue", "get_issues"]],
  ["weather", []],
  ["b", []],
  ["", []],
])("%j is near %j", (name, close) => {
  expect(nearest(name, KNOWN, 5)).toEqual(close);
});

test("the limit keeps the closest of many", () => {
  const many = Array.from({ length: 20_000 }, (_, index) => `server__tool_${index}`);
  expect(nearest("server__tol_19999", many, 1)).toEqual(["server__tool_19999"]);
});
