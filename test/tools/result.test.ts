import { expect, test } from "vitest";
import { resultOf } from "../../src/tools/result.ts";

test.each([
  ["plain", "plain"],
  ["", ""],
  [0, "0"],
  [null, "null"],
  [undefined, "Done."],
  [[1, "a"], '[1,"a"]'],
  [{ content: "a file" }, '{"content":"a file"}'],
  [{ content: [{ type: "paragraph" }] }, '{"content":[{"type":"paragraph"}]}'],
  [{ content: [], total: 0 }, '{"content":[],"total":0}'],
  [{ n: 1n, set: new Set([1]), map: new Map([["k", 2]]) }, '{"n":"1","set":[1],"map":{"k":2}}'],
])("%o becomes the text %j", (output, text) => {
  expect(resultOf(output)).toEqual({ content: [{ type: "text", text }] });
});

test("a result is passed on", () => {
  const result = { content: [{ type: "image", data: "", mimeType: "image/png" }], isError: true };
  expect(resultOf(result)).toBe(result);
});
