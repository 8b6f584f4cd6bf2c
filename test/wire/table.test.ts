import fc from "fast-check";
import { expect, test } from "vitest";
import { Table } from "../../src/wire/table.ts";

test("holds what a Map would, in the same order, across its renewals", () => {
  fc.assert(
    fc.property(fc.array(fc.tuple(fc.boolean(), fc.nat(20)), { minLength: 2000, maxLength: 2000 }), (steps) => {
      const [table, map] = [new Table(), new Map()];
      for (const [index, [adds, key]] of steps.entries()) {
        for (const each of [table, map]) adds ? each.set(key, index) : each.delete(key);
      }
      expect([table.list(), table.size, table.get(0)]).toEqual([[...map], map.size, map.get(0)]);
    }),
    { numRuns: 20 },
  );
});
