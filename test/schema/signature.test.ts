import { describe, expect, it } from "vitest";
import { signature } from "../../src/schema/signature.ts";
import { doublingChain } from "../support/odd-tools.ts";

const string = { type: "string" };
const of = (inputSchema) => signature("t", { name: "t", inputSchema });
const many = (count) => Array.from({ length: count }, (_, at) => `name${at}`);
const strings = (names) => Object.fromEntries(names.map((name) => [name, string]));

describe("signature", () => {
  it("puts required parameters first and leaves strings unmarked", () => {
    const properties = { body: string, labels: { type: "array", items: string }, repo: string };
    expect(of({ properties, required: ["repo"] })).toBe("t(repo, body?, labels?: string[])");
    expect(of({})).toBe("t()");
  });

  it.each([
    [{ type: "integer" }, "number"],
    [{ anyOf: [{ type: "boolean" }, { type: "null" }] }, "boolean"],
    [{ type: ["string", "number"] }, "string|number"],
    [{ type: "string", oneOf: [{ const: "a" }, { const: "b" }] }, '"a"|"b"'],
    [{ type: "array", items: { enum: ["a", 1] } }, '("a"|1)[]'],
    [{ type: "array", items: { properties: strings(["x", "y"]), required: ["y"] } }, "{y, x?}[]"],
    [{ properties: strings(["a", "b", "c", "d", "e"]) }, "{a?, b?, c?, d?, …}"],
    [{ allOf: [{ $ref: "#/$defs/count" }] }, "number"],
    [{ $ref: "#/$defs/gone" }, "any"],
    [true, "any"],
  ])("writes %j as %s", (a, type) => {
    expect(of({ properties: { a }, required: ["a"], $defs: { count: { type: "number" } } })).toBe(`t(a: ${type})`);
  });

  it("marks what it leaves out", () => {
    expect(of({ properties: strings(many(40)) })).toMatch(/^t\(name0\?, .{80,130}, …\)$/);
    expect(of({ properties: { a: { enum: many(40) } } })).toMatch(/^t\(a\?: "name0"\|.{10,40}\|…\)$/);
    expect(of({ additionalProperties: string })).toBe("t(…)");
    const anyOf = ["a", "b"].map((name) => ({ properties: strings(["id", name]), required: ["id", name] }));
    expect(of({ anyOf })).toBe("t(id, a?, b?, …)");
  });

  it("shows every required parameter", () => {
    expect(of({ properties: strings(many(40)), required: many(40) })).toBe(`t(${many(40).join(", ")})`);
  });

  it("quotes a name that would read as notation", () => {
    expect(of({ properties: strings(["a, b", "c\n"]) })).toBe('t("a, b"?, "c\\n"?)');
  });

  it.each(["anyOf", "allOf"])("stays short on a long chain that doubles through %s", (keyword) => {
    expect(of(doublingChain(5000, keyword))).toMatch(/^t\(p0\?.{0,140}…\)$/);
  });
});
