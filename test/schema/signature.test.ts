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
    [{ type: "integer", minimum: 0, maximum: Number.MAX_SAFE_INTEGER }, "int"],
    [{ type: "integer", minimum: 1, maximum: 100 }, "int 1..100"],
    [{ type: "number", exclusiveMinimum: 0, maximum: 1 }, "number >0 <=1"],
    [{ type: "number", minimum: 0, exclusiveMinimum: true }, "number >0"],
    [{ description: "Wait, in milliseconds", anyOf: [{ type: "number" }, { type: "null" }] }, "number ms"],
    [{ type: "array", items: { type: "integer", minimum: 1 } }, "(int >=1)[]"],
    [{ type: "string", format: "date-time" }, "string date-time"],
    [{ type: "string", description: "First day (YYYY-MM-DD)" }, "string YYYY-MM-DD"],
    [{ type: "boolean", deprecated: true }, "boolean (deprecated)"],
    [{ items: { properties: { x: string, y: { items: string } }, required: ["x", "y"] } }, "{x, y: string[]}[]"],
    [{ properties: strings(many(6)), required: many(5) }, `{${many(5).join(", ")}, …}`],
    [{ properties: { b: { properties: { c: string }, required: ["c"] } }, required: ["b"] }, "{b: {c}}"],
    [{ properties: { b: { properties: { c: string } } } }, "{b?: {…}}"],
    [{ allOf: ["x", "y"].map((key) => ({ properties: strings([key]), required: [key] })) }, "{x, y}"],
    [{ items: { anyOf: ["x", "y"].map((key) => ({ properties: strings([key]) })) } }, "({x?}|{y?})[]"],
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

  it("leaves out a deprecated option, and a unit that the name gives", () => {
    const properties = {
      old: { description: "Deprecated: use timeoutMs." },
      timeoutMs: { type: "number", description: "In milliseconds" },
      all: { type: "boolean", description: "Include deprecated packages" },
    };
    expect(of({ properties })).toBe("t(timeoutMs?: number, all?: boolean, …)");
  });

  it("ends on an object that requires itself", () => {
    expect(of({ properties: { a: { $ref: "#" } }, required: ["a"] })).toBe("t(a: {a: {a: {a: {…}}}})");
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
