import { expect, test } from "vitest";
import { fieldsOf, readAnswer } from "../../src/cli/terminal/form-field.ts";

const problem = (words) => ({ problem: expect.stringContaining(words) });

test.each([
  [{ type: "string" }, " 12 ", { value: "12" }],
  [{ type: "string" }, "", problem("required")],
  [{ type: "integer", default: 3 }, "", { value: 3 }],
  [{ type: "integer" }, "1.5", problem("a whole number")],
  [{ type: "number", maximum: 2 }, "3", problem("2")],
  [{ type: "boolean" }, "No", { value: false }],
  [{ type: "boolean" }, "maybe", problem("y or n")],
  [{ type: "string", oneOf: [{ const: "r", title: "Red" }] }, "x", problem("r [Red]")],
  [{ type: "array", items: { enum: ["a", "b"] } }, "a, b", { value: ["a", "b"] }],
])("%j answered with %j", (schema, line, expected) => {
  const [field] = fieldsOf({ properties: { x: schema }, required: ["x"] });
  expect(readAnswer(field, line)).toEqual(expected);
});
