import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { hitLine } from "../../src/meta/hit-line.ts";
import { signature } from "../../src/schema/signature.ts";
import { doublingChain, oddTool } from "./odd-tools.ts";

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

describe("hitLine", () => {
  const line = (tool, marks) => hitLine("t", { name: "listOpen_pages", inputSchema: {}, ...tool }, marks);

  it("marks destructive tools, unless they are read-only too", () => {
    const tool = { description: "Wipes it.", annotations: { destructiveHint: true } };
    expect(line(tool, ["asks first"])).toBe("t() [destructive, asks first] — Wipes it.");
    expect(line({ ...tool, annotations: { destructiveHint: true, readOnlyHint: true } })).toBe("t() — Wipes it.");
  });

  it.each([
    [{ description: "## Purpose\n1. Lists **open** [pages](https://a.example).\n2. More." }, "Lists open pages."],
    [{ description: "Purpose:\nLists pages." }, "Lists pages."],
    [{ description: "Acme | List pages" }, "List pages"],
    [{ description: "[Acme]-Docs-Pages-List read-only pages" }, "List read-only pages"],
    [{ description: "Use this tool to list pages." }, "List pages."],
    [{ description: "This tool lists pages." }, "Lists pages."],
    [{ description: "**Requires a paid plan.** Ask sales.\n\nLists pages." }, "Lists pages."],
    [{ description: "**This tool is deprecated.**\n\nLists pages." }, "Deprecated. Lists pages."],
    [{ description: "列出页面。" }, "列出页面。"],
    [{ description: " ... ", title: "Open pages" }, "Open pages"],
    [{}, "List open pages"],
  ])("sums up %j", (tool, summary) => {
    expect(line(tool)).toBe(`t() — ${summary}`);
  });

  it("is one line without control characters, whatever the upstream wrote", () => {
    const property = fc.property(oddTool, (tool) => {
      for (const text of [hitLine(tool.name, tool, [tool.name]), signature(tool.name, tool)]) {
        expect(text).not.toMatch(/[\p{Cc}\p{Zl}\p{Zp}]/u);
      }
      expect(hitLine("t", tool)).toMatch(/^t\(.*\).* — \S/);
    });
    fc.assert(property, { numRuns: 500 });
  });
});
