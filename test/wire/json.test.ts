import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Json } from "../../src/wire/json.ts";
import { MAX_DEPTH } from "../../src/wire/scan.ts";
import { jsonText } from "../support/json-text.ts";

const accepts = (parse, text) => {
  try {
    parse(text);
    return true;
  } catch (error) {
    expect(error).toBeInstanceOf(SyntaxError);
    return false;
  }
};

/** The value, rebuilt only from what looking into it finds. */
function rebuilt(json) {
  if (json.kind === "array") return json.items().map(rebuilt);
  if (json.kind === "object")
    return Object.fromEntries([...json.members()].map(([key, member]) => [key, rebuilt(member)]));
  expect(json.value === null ? "null" : typeof json.value).toBe(json.kind);
  return json.value;
}

describe("against JSON.parse", () => {
  test("finds the same members and items, with any spacing, key order and escapes", () => {
    fc.assert(fc.property(jsonText, (text) => void expect(rebuilt(Json.parse(text))).toEqual(JSON.parse(text))));
  });

  test("accepts a damaged text only if JSON.parse does", () => {
    const edit = fc.tuple(fc.nat(), fc.nat(2), fc.constantFrom("", ...'"\\{}[],:0-+.eEtun \t\0\x1fxé'));
    fc.assert(
      fc.property(jsonText, edit, (text, [where, removed, inserted]) => {
        const at = where % (text.length + 1);
        const damaged = text.slice(0, at) + inserted + text.slice(at + removed);
        expect(accepts(Json.parse, damaged)).toBe(accepts(JSON.parse, damaged));
      }),
      { numRuns: 5000 },
    );
  });

  test("sees every special byte at every alignment inside a long string", () => {
    for (let byte = 0; byte < 256; byte++) {
      for (const filler of ["a", "é", " ", "#", "]"]) {
        for (let offset = 0; offset < 4; offset++) {
          const bytes = Buffer.concat([
            Buffer.from(`"${"a".repeat(offset)}${filler.repeat(200)}`),
            Buffer.of(byte),
            Buffer.from(`${filler.repeat(9)}"`),
          ]);
          expect(accepts(Json.parse, bytes)).toBe(accepts(JSON.parse, bytes.toString()));
        }
      }
    }
  });
});

test("a change to one member leaves the bytes of the others alone", () => {
  fc.assert(
    fc.property(jsonText, fc.nat(40_000), (text, padding) => {
      const kept = `[${text},"${"é".repeat(padding)}"]`;
      const changed = Json.parse(`{"id":1,"gone":2,"result":${kept}}`).with({ id: "x", gone: undefined, added: [1] });
      const written = Buffer.concat(changed.parts().map((part) => Buffer.from(part))).toString();
      expect(written).toBe(`{"id":"x","result":${kept},"added":[1]}`);
    }),
  );
});

test("the last of two equal keys counts, and __proto__ is an ordinary key", () => {
  const json = Json.parse('{"a":1,"\\u0061":2,"__proto__":{"b":3}}');
  expect(json.with({}).text).toBe('{"a":2,"__proto__":{"b":3}}');
  expect(json.get("b")).toBeUndefined();
});

test("nesting and members are limited", () => {
  const nested = (depth) => "[".repeat(depth) + "]".repeat(depth);
  expect(Json.parse(nested(MAX_DEPTH)).kind).toBe("array");
  expect(() => Json.parse(nested(MAX_DEPTH + 2))).toThrow(/nested deeper/);
  const wide = `{${Array.from({ length: 100_001 }, (_, key) => `"${key}":0`)}}`;
  expect(() => Json.parse(wide)).toThrow(/more than 100000 members/);
});
