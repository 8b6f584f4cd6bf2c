import fc from "fast-check";
import { expect, test } from "vitest";
import { clipped, oneLine } from "../../src/text/line.ts";

test("a text is clipped between words", () => {
  expect([clipped("one two three, four", 16), clipped("one two", 7)]).toEqual(["one two three…", "one two"]);
});

test("a clipped text fits, and splits no character", () => {
  fc.assert(
    fc.property(fc.string({ unit: "binary" }), fc.integer({ min: 1, max: 20 }), (text, length) => {
      expect(clipped(text, length).length).toBeLessThanOrEqual(length);
      expect(clipped(text, length)).not.toMatch(/\p{Surrogate}/u);
    }),
  );
});

test("line ends, control characters and direction marks become one space", () => {
  expect(oneLine(" a\r\n\x1b\u202eb\u2028c ")).toBe("a b c");
});
