import fc from "fast-check";
import { expect, test } from "vitest";
import { changesBetween, sortedJson } from "../../src/gateway/changes/compare.ts";

// So few keys and leaves that two values are often equal, or differ in one place.
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 2 },
    fc.constantFrom(null, 0, "0", "", false),
    fc.array(tie("value"), { maxLength: 2 }),
    fc.dictionary(fc.constantFrom("0", "a", "length", "constructor"), tie("value"), { maxKeys: 2 }),
  ),
}));
const listOf = (schema) => ({ tools: [{ name: "tool", inputSchema: { default: schema } }] });

test("a tool has changed exactly when its JSON has, whatever the order of its keys", () => {
  fc.assert(
    fc.property(value, value, (before, after) => {
      const changed = changesBetween(listOf(before), listOf(after)).map(({ tool }) => tool);
      expect(changed).toEqual(sortedJson(before) === sortedJson(after) ? [] : ["tool"]);
      expect(changesBetween(listOf(before), listOf(JSON.parse(sortedJson(before))))).toEqual([]);
    }),
    { numRuns: 5000 },
  );
});
