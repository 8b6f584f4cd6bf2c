import fc from "fast-check";
import { expect, test } from "vitest";
import { coerce } from "../../src/schema/coerce.ts";
import { Json } from "../../src/wire/json.ts";

const $defs = { count: { type: "integer" }, ring: { $ref: "#/$defs/ring" } };
const coerced = (schema, value) =>
  coerce(Json.of({ v: value }), { type: "object", properties: { v: schema }, $defs }).get("v").text;
const objectOf = (properties, rest) => ({ type: "object", properties, ...rest });

test.each([
  [{ type: "number" }, "1.5", "1.5"],
  [{ type: "integer" }, "9007199254740993", "9007199254740993"],
  [{ type: "boolean" }, "True", "true"],
  [{ type: "array" }, "[1,\n2]", "[1, 2]"],
  [{ type: ["object", "null"] }, "null", "null"],
  [{ type: "object", nullable: true }, "null", "null"],
  [{ enum: [1, 2] }, "2", "2"],
  [{ $ref: "#/$defs/count" }, "3", "3"],
  [{ allOf: [{ $ref: "#/$defs/count" }] }, "3", "3"],
  [{ anyOf: [objectOf({ n: { type: "number" } }), { type: "null" }] }, '{"n":"1","s":"2"}', '{"n":1,"s":"2"}'],
  [{ type: "array", items: objectOf({ n: { type: "number" } }) }, [{ n: "1" }], '[{"n":1}]'],
  [{ type: "object", additionalProperties: { type: "boolean" } }, { a: "false" }, '{"a":false}'],
])("for %j, %j becomes %s", (schema, given, expected) => {
  expect(coerced(schema, given)).toBe(expected);
});

test.each([
  [{ type: "string" }, "12"],
  [{}, "12"],
  [{ type: ["number", "string"] }, "12"],
  [{ anyOf: [{ type: "number" }, { description: "anything" }] }, "12"],
  [{ enum: [1, "2"] }, "2"],
  [{ $ref: "#/$defs/missing" }, "12"],
  [{ $ref: "#/$defs/ring" }, "12"],
  [{ type: "integer" }, "1.5"],
  [{ type: "number" }, "007"],
  [{ type: "number" }, ""],
  [{ type: "array" }, "a,b"],
  [{ type: "string" }, 12],
  [{ anyOf: [objectOf({ n: { type: "number" } }), { type: "object" }] }, { n: "1" }],
  [{ anyOf: [objectOf({ n: { type: "number" } }), objectOf({ n: { type: "string" } })] }, { n: "1" }],
])("for %j, %j stays as it is", (schema, given) => {
  expect(coerced(schema, given)).toBe(JSON.stringify(given));
});

function schemaOf(value) {
  if (Array.isArray(value)) return { type: "array", prefixItems: value.map(schemaOf) };
  if (value === null || typeof value !== "object") return { type: value === null ? "null" : typeof value };
  return objectOf(Object.fromEntries(Object.entries(value).map(([key, member]) => [key, schemaOf(member)])));
}

test("arguments that fit are untouched, and stringified ones come back as they were", () => {
  fc.assert(
    fc.property(fc.dictionary(fc.string(), fc.jsonValue()), (value) => {
      const args = Json.of(value);
      expect(coerce(args, schemaOf(value))).toBe(args);
      const stringified = Object.entries(value).map(([key, member]) => [
        key,
        typeof member === "string" ? member : JSON.stringify(member),
      ]);
      expect(coerce(Json.of(Object.fromEntries(stringified)), schemaOf(value)).value).toEqual(args.value);
    }),
  );
});
