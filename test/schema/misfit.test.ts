import { expect, it } from "vitest";
import { describeMisfit } from "../../src/schema/misfit.ts";
import { Json } from "../../src/wire/json.ts";

const properties = { limit: { type: "integer" } };
const misfit = (inputSchema, args) => describeMisfit("t", { name: "t", inputSchema }, Json.object(args));

it("gives the signature for an argument that the schema neither names nor forbids", () => {
  expect(misfit({ properties }, { limt: 1 })).toMatch(
    /"limt" is not .* did you mean "limit"\?\nSignature: t\(limit\?: int\)$/,
  );
});

it("says nothing of arguments that the schema names or invites", () => {
  expect(misfit({ properties }, { limit: 1 })).toBeUndefined();
  expect(misfit({ properties, additionalProperties: { type: "number" } }, { other: 1 })).toBeUndefined();
  expect(misfit({}, { other: 1 })).toBeUndefined();
});
