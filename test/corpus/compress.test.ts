import { describe, expect, it } from "vitest";
import { describedTool, listedTool } from "../../src/meta/compress.ts";
import { hitLine } from "../../src/meta/summary.ts";
import { listedBySdk } from "../meta/sdk-listing.ts";
import { hasCatalogs, loadCatalogs } from "./catalogs.ts";

const tools = loadCatalogs().flatMap(({ server, tools }) =>
  tools.map((tool) => ({ name: `${server}__${tool.name}`, tool })),
);
const listAll = (compress) => tools.map(({ name, tool }) => listedTool(tool, { name, compress, outputSchema: true }));

/** Every subschema that a value can be checked against, by path. It shares no code with the walk under test. */
function reachable(root) {
  const found = new Map();
  const visit = (schema, path) => {
    if (typeof schema !== "object" || found.has(path)) return;
    found.set(path, schema);
    for (const [key, value] of Object.entries(schema)) {
      if (key === "$ref") {
        const target = value
          .split("/")
          .slice(1)
          .reduce((at, step) => at?.[decodeURIComponent(step)], root);
        expect(target, `target of ${value}`).toBeDefined();
        visit(target, value);
      } else if (key === "properties" || (Array.isArray(value) && /Of$|tems$/.test(key))) {
        for (const [name, child] of Object.entries(value)) visit(child, `${path}/${key}/${name}`);
      } else if (["items", "additionalProperties", "propertyNames", "contains", "not"].includes(key)) {
        visit(value, `${path}/${key}`);
      }
    }
  };
  if (root) visit(root, "#");
  return found;
}

function facts(root) {
  return [...reachable(root)].flatMap(([path, schema]) => [
    ...Object.keys(schema.properties ?? {}).map((name) => `${path} has ${name}`),
    ...["type", "required", "enum", "const", "$ref", "format", "pattern", "minimum", "maximum"]
      .filter((keyword) => keyword in schema)
      .map((keyword) => `${path} ${keyword} ${JSON.stringify(schema[keyword])}`),
  ]);
}

describe.skipIf(!hasCatalogs)("real catalogs", () => {
  it("are all loaded", () => {
    expect(tools).toHaveLength(1925);
  });

  it.each([
    ["compressed", () => listAll(true)],
    ["listed whole", () => listAll(false)],
    ["described", () => tools.map(({ name, tool }) => describedTool(tool, name))],
  ])("lose no property, required entry, enum value or $ref target when %s", (_, show) => {
    show().forEach((shown, at) => {
      for (const key of ["inputSchema", "outputSchema"]) {
        const kept = new Set(facts(shown[key]));
        const lost = facts(tools[at].tool[key]).filter((fact) => !kept.has(fact));
        expect(lost, `${shown.name} ${key}`).toEqual([]);
      }
      expect(shown.annotations).toEqual(tools[at].tool.annotations);
    });
  });

  it("keep no long description, default or array without items when compressed", () => {
    const faults = listAll(true).flatMap((tool) =>
      [["tool", { description: tool.description }], ...reachable(tool.inputSchema), ...reachable(tool.outputSchema)]
        .filter(
          ([, schema]) =>
            schema.description?.length > 140 ||
            ["default", "examples", "$comment", "$schema"].some((keyword) => keyword in schema) ||
            ([schema.type].flat().includes("array") && !schema.items),
        )
        .map(([path]) => `${tool.name} ${path}`),
    );
    expect(faults).toEqual([]);
  });

  it.each([true, false])("are accepted by the SDK's client (compress: %s)", async (compress) => {
    expect(await listedBySdk(listAll(compress))).toHaveLength(tools.length);
  });

  it("shrink by more than a quarter", () => {
    const before = JSON.stringify(tools.map(({ name, tool }) => ({ ...tool, name }))).length;
    const after = JSON.stringify(listAll(true)).length;
    console.info(`Compression: ${before} to ${after} characters, ${(100 - (100 * after) / before).toFixed(1)}% saved`);
    expect(after).toBeLessThan(before * 0.75);
  });

  it("give hits that name every required parameter, ten of them in under 2,000 characters", () => {
    const lengths = tools.map(({ name, tool }) => {
      const line = hitLine(name, tool);
      const words = line.slice(name.length, line.indexOf(" — ")).split(/[(), :]+/);
      expect(words, line).toEqual(expect.arrayContaining(tool.inputSchema.required ?? []));
      return line.length + 1;
    });
    const tens = lengths.slice(9).map((_, at) => lengths.slice(at, at + 10).reduce((sum, length) => sum + length));
    const median = tens.sort((a, b) => a - b)[tens.length >> 1];
    console.info(`Ten hits: median ${median} characters, at most ${tens.at(-1)}`);
    expect(median).toBeLessThan(2000);
  });
});
