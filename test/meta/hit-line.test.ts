import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { hitLine } from "../../src/meta/summary.ts";
import { signature } from "../../src/schema/signature.ts";
import { oddTool } from "../support/odd-tools.ts";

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
