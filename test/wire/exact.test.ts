import fc from "fast-check";
import { expect, test } from "vitest";
import { parseMarked, unmarked } from "../../src/tools/numbers.ts";
import { exactValue, parseQuoting } from "../../src/wire/exact.ts";
import { Json } from "../../src/wire/json.ts";
import { jsonText } from "../support/json-text.ts";

/** The plain way to find the numbers in JSON: one pattern that steps over whole strings. */
const replaceNumbers = (text, change) =>
  text.replace(/"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*/g, (token) => (token.startsWith('"') ? token : change(token)));

const digits = (max) => fc.bigInt({ min: 0n, max: 10n ** BigInt(max) }).map(String);
const number = fc.oneof(
  fc.bigInt({ min: 2n ** 53n - 3n, max: 2n ** 53n + 3n }).map(String),
  fc.constantFrom("1e309", "1e-400", "0.10000000000000000001"),
  fc
    .tuple(
      fc.constantFrom("", "-"),
      digits(25),
      fc.oneof(
        fc.constant(""),
        digits(25).map((fraction) => `.${fraction}`),
      ),
      fc.oneof(
        fc.constant(""),
        fc.integer({ min: -400, max: 400 }).map((exponent) => `e${exponent}`),
      ),
    )
    .map((parts) => parts.join("")),
);
const document = fc
  .array(
    fc.oneof(
      jsonText,
      number,
      number.map((text) => `"é\\"${text}\\\\"`),
    ),
  )
  .map((items) => `[${items.join(",")}]`);
const check = (property) => fc.assert(fc.property(document, property), { seed: 53, numRuns: 300 });

test("exactValue turns the integers past 2^53 into strings, and nothing else", () => {
  const isBig = (text) => /^-?\d+$/.test(text) && BigInt(text.replace("-", "")) >= 2n ** 53n;
  check((text) => {
    const plain = replaceNumbers(text, (each) => (isBig(each) ? `"${each}"` : each));
    expect(JSON.stringify(exactValue(Json.parse(text)))).toBe(JSON.stringify(JSON.parse(plain)));
  });
});

test("a marked number is written back with the value that it came with", () => {
  /** The same text for any two ways to write one decimal value. */
  const canonical = (text) => {
    const [, sign, whole, fraction = "", exponent = 0] = /^(-?)(\d+)(?:\.(\d+))?(?:e(.+))?$/i.exec(text);
    const all = (whole + fraction).replace(/^0+/, "");
    const significant = all.replace(/0+$/, "");
    return significant
      ? `"${sign}${significant}e${Number(exponent) - fraction.length + all.length - significant.length}"`
      : "0";
  };
  const exactly = (text) => JSON.stringify(JSON.parse(replaceNumbers(text, canonical)));
  check((text) => {
    expect(exactly(unmarked(JSON.stringify(parseMarked(text))))).toBe(exactly(text));
  });
});

test("a string with millions of escapes is stepped over", () => {
  const text = "\n".repeat(3e6);
  expect(parseQuoting(JSON.stringify([text, 12345]), () => true, "#")).toEqual([text, "#12345"]);
});
