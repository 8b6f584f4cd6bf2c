import fc from "fast-check";
import { expect, test } from "vitest";
import { DIGITS, parseTool, toolText } from "../../src/schema/integers.ts";

test("every integer comes out with its digits, however close its neighbours are", () => {
  const runs = fc.array(fc.tuple(fc.bigInt({ min: -(10n ** 320n), max: 10n ** 320n }), fc.nat(320), fc.nat(5)));
  const property = fc.property(runs, (starts) => {
    const integers = starts.flatMap(([start, shift, length]) =>
      Array.from({ length }, (_, step) => start / 10n ** BigInt(shift) + BigInt(step)),
    );
    const text = `{"name":"${integers[0]}","inputSchema":{"enum":[${integers}]}}`;
    expect(toolText(JSON.parse(JSON.stringify(parseTool(text))))).toBe(text);
  });
  fc.assert(property, { seed: 16 });
});

test("a server cannot supply the table itself", () => {
  expect(parseTool(`{"name":"a","${DIGITS}":{"12345":"0}"}}`)).toEqual({ name: "a" });
});
