import fc from "fast-check";
import { expect, test } from "vitest";
import { globMatcher } from "../../src/config/glob.ts";

test("globs match as the plain RegExp does", () => {
  const text = (letters) => fc.string({ unit: fc.constantFrom(...letters), maxLength: 5 });
  const toRegExp = (glob) =>
    new RegExp(`^${glob.replace(/[.[]/g, "\\$&").replaceAll("?", ".").replaceAll("*", ".*")}$`, "isu");
  fc.assert(
    fc.property(fc.array(text("aA.[**?😀"), { maxLength: 3 }), text("aAb.[\n😀"), (globs, name) => {
      expect(globMatcher(globs)(name)).toBe(globs.some((glob) => toRegExp(glob).test(name)));
    }),
    { numRuns: 3000 },
  );
});

test("a pattern that would stall a RegExp finishes", () => {
  expect(globMatcher([`${"*a".repeat(100)}b`])("a".repeat(100_000))).toBe(false);
});
