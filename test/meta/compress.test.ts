import { AjvJsonSchemaValidator } from "@modelcontextprotocol/sdk/validation/ajv";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { describedTool, listedTool } from "../../src/meta/compress.ts";
import { doublingChain, oddTool, soundSchema } from "../support/odd-tools.ts";
import { listedBySdk } from "./sdk-listing.ts";

const list = (tool, options = {}) =>
  listedTool({ name: "T", inputSchema: {}, ...tool }, { name: "s__t", compress: true, outputSchema: true, ...options });
const input = (inputSchema, options) => list({ inputSchema }, options).inputSchema;
const output = (outputSchema) => list({ outputSchema }).outputSchema;
const object = (properties, rest = {}) => ({ type: "object", properties, ...rest });
const accepts = (schema, value) => new AjvJsonSchemaValidator().getValidator(schema)(value).valid;
const string = { type: "string" };

describe("compression", () => {
  const wordy = { ...string, description: "A path. Any will do.", default: "x", examples: ["y"], $comment: "z" };
  const short = { ...string, description: "A path." };

  it("cuts descriptions and drops defaults, examples and comments at every depth", () => {
    const nest = (leaf) => object({ a: { type: "array", items: { anyOf: [object({ b: leaf })] } } });
    const tool = list({ description: "Reads. Quickly.", inputSchema: { $schema: "x", ...nest(wordy) } });
    expect(tool).toStrictEqual({ name: "s__t", description: "Reads.", inputSchema: nest(short) });
  });

  it("keeps them when told not to compress, and still repairs", () => {
    const tool = list(
      { description: "Reads. Quickly.", inputSchema: { properties: { a: wordy, b: { type: "array" } } } },
      { compress: false },
    );
    expect(tool.description).toBe("Reads. Quickly.");
    expect(tool.inputSchema).toEqual(object({ a: wordy, b: { type: "array", items: {} } }));
  });

  it("takes properties named like keywords, enums and consts for data", () => {
    const names = ["default", "description", "examples", "$ref", "$schema", "properties", "__proto__"];
    const schema = (leaf) =>
      object({ ...Object.fromEntries(names.map((name) => [name, leaf])), e: { enum: [wordy] }, c: { const: wordy } });
    expect(JSON.stringify(input(schema(wordy)))).toBe(JSON.stringify(schema(short)));
  });

  it("keeps unknown keys, annotations and _meta, and requires no task", () => {
    const kept = { x: 1, annotations: { readOnlyHint: true, y: 2 }, _meta: { z: 3 }, icons: [{ src: "data:," }] };
    expect(list({ ...kept, execution: { taskSupport: "required" } })).toStrictEqual({
      ...kept,
      execution: { taskSupport: "optional" },
      name: "s__t",
      inputSchema: object({}),
    });
  });

  it("repairs junk and keeps the rest of the schema", () => {
    const properties = { a: true, b: false, c: 7, d: { type: "any", required: true, enum: ["x"] } };
    expect(input({ properties, required: ["a", 1] })).toEqual(
      object({ a: {}, b: { not: {} }, c: {}, d: { enum: ["x"] } }, { required: ["a"] }),
    );
  });
});

describe("references", () => {
  it("keeps the definitions that are reached, through cycles and escapes, and no others", () => {
    const used = { node: object({ next: { $ref: "#/$defs/node" }, v: { $ref: "#/$defs/a~1b%20c" } }), "a/b c": string };
    const root = object({ a: { $ref: "#/$defs/node" }, b: { $ref: "#/properties/a" } });
    const unused = { $defs: { ...used, loop: { $ref: "#/$defs/loop" } }, definitions: { node: string } };
    expect(input({ ...root, ...unused })).toEqual({ ...root, $defs: used });
  });

  it.each(["#/$defs/gone", "#/$defs/constructor", "other.json", "#/default", "#/properties"])("drops %s", ($ref) => {
    expect(input(object({ a: { $ref, title: "A" } }, { default: {}, $defs: {} }))).toEqual(
      object({ a: { title: "A" } }),
    );
  });

  it("turns anchors and ids into pointers", () => {
    const $defs = { x: { $anchor: "X", ...string }, y: { $id: "Y", ...string } };
    expect(input(object({ a: { $ref: "#X" }, b: { $ref: "Y" } }, { $defs }))).toEqual(
      object({ a: { $ref: "#/$defs/x" }, b: { $ref: "#/$defs/y" } }, { $defs: { x: string, y: string } }),
    );
  });

  it("follows references into OpenAPI components", () => {
    const schema = object({ a: { $ref: "#/components/schemas/A" } }, { components: { schemas: { A: string } } });
    expect(input(schema)).toEqual(schema);
  });

  it.each(["anyOf", "allOf"])("copes with a long chain that doubles through %s", async (keyword) => {
    const schema = doublingChain(5000, keyword);
    const tool = list({ inputSchema: schema, outputSchema: schema });
    expect(Object.keys(tool.inputSchema.properties)).toHaveLength(5000);
    expect(await listedBySdk([tool])).toHaveLength(1);
  });
});

describe("the root", () => {
  it("merges alternatives, requiring only what all of them do", () => {
    const oneOf = [
      object({ kind: { ...string, const: "file" }, id: string, path: string }, { required: ["kind", "path"] }),
      object({ kind: { ...string, const: "link" }, id: { type: "number" } }, { required: ["kind", "id"] }),
    ];
    expect(input({ oneOf })).toEqual(
      object(
        { kind: { ...string, enum: ["file", "link"] }, id: { anyOf: [string, { type: "number" }] }, path: string },
        { required: ["kind"] },
      ),
    );
  });

  it("merges allOf and a root $ref, requiring what any part does", () => {
    const $defs = { base: object({ a: string }, { required: ["a"], additionalProperties: false }) };
    expect(input({ $ref: "#/$defs/base", $defs })).toEqual($defs.base);
    const both = input({ allOf: [{ $ref: "#/$defs/base" }, object({ b: string }, { required: ["b"] })], $defs });
    expect(both).toMatchObject(object({ a: string, b: string }, { required: ["a", "b"] }));
  });

  it("keeps the meaning of a pointer into a merged alternative", () => {
    const schema = input({ anyOf: [object({ a: string }), object({ b: { $ref: "#/anyOf/0/properties/a" } })] });
    expect(schema).not.toHaveProperty("anyOf");
    expect([accepts(schema, { b: "x" }), accepts(schema, { b: 1 })]).toEqual([true, false]);
  });
});

describe("outputSchema", () => {
  it("is compressed, repaired where that changes nothing, and left out on request", () => {
    const outputSchema = object({ a: true, b: { ...string, description: "One. Two.", id: "b" } });
    expect(output(outputSchema)).toEqual(object({ a: {}, b: { ...string, description: "One." } }));
    expect(list({ outputSchema }, { outputSchema: false })).not.toHaveProperty("outputSchema");
  });

  it.each([
    ["is not for objects alone", { properties: {} }],
    ["has a dangling reference", object({ a: { not: { $ref: "#/$defs/gone" } } })],
    ["has references in a ring", object({ a: { $ref: "#/properties/b" }, b: { $ref: "#/properties/a" } })],
    ["has a foreign pattern", object({ a: { pattern: "(?P<x>a)" } })],
    ["has nullable with no type", object({ a: { nullable: true } })],
    ["has an empty enum", object({ a: { enum: [] } })],
  ])("is left out if it %s", (_, schema) => {
    expect(output(schema)).toBeUndefined();
  });

  it("compiles at the largest sizes that are listed", async () => {
    const wide = object({ a: { oneOf: Array.from({ length: 990 }, (_, at) => ({ const: at })) } });
    const link = (at) => [`d${at}`, { items: { $ref: `#/$defs/d${(at + 1) % 98}` } }];
    const long = object({ a: { $ref: "#/$defs/d0" } }, { $defs: Object.fromEntries([...Array(98).keys()].map(link)) });
    const tools = await listedBySdk([list({ outputSchema: wide }), list({ outputSchema: long })]);
    expect(tools.map((tool) => tool.outputSchema?.type)).toEqual(["object", "object"]);
  });
});

describe("describedTool", () => {
  it("cuts only $schema, icons and unreachable definitions", () => {
    const schema = { anyOf: [{ $ref: "#/$defs/a" }, { type: "array", default: [], description: "One. Two." }] };
    const rest = { description: "One. Two.", execution: { taskSupport: "optional" } };
    const whole = { $schema: "x", ...schema, $defs: { a: true, b: true } };
    const cut = { ...schema, $defs: { a: true } };
    expect(
      describedTool({ name: "T", ...rest, icons: [], inputSchema: whole, outputSchema: whole }, "s__T"),
    ).toStrictEqual({
      name: "s__T",
      ...rest,
      inputSchema: cut,
      outputSchema: cut,
    });
  });

  it("keeps definitions that are reached by name", () => {
    const inputSchema = object({ a: { $ref: "#A" } }, { $defs: { a: { $anchor: "A" } } });
    expect(describedTool({ name: "t", inputSchema }, "t").inputSchema).toEqual(inputSchema);
  });
});

describe("any tool", () => {
  it("is accepted by the SDK's client, has a plain root, and is left as it was", async () => {
    const property = fc.asyncProperty(oddTool, fc.boolean(), async (tool, compress) => {
      const before = JSON.stringify(tool);
      const listed = list(tool, { compress });
      describedTool(tool, "t");
      expect(JSON.stringify(tool)).toBe(before);
      expect(Object.keys(listed.inputSchema).filter((key) => /Of$|^\$ref$/.test(key))).toEqual([]);
      expect(await listedBySdk([listed])).toHaveLength(1);
      JSON.stringify(listed.inputSchema, (key, ref) => {
        if (key !== "$ref") return ref;
        const target = ref
          .split("/")
          .slice(1)
          .reduce((at, step) => at?.[step], listed.inputSchema);
        expect(target, ref).toBeDefined();
      });
    });
    await fc.assert(property, { numRuns: 300 });
  });

  const values = [{}, { a: "a" }, { a: 1, b: "b" }, { a: [], b: {} }, { b: "a", default: 1, description: "b" }];
  const accepted = (schema) => {
    const check = new AjvJsonSchemaValidator().getValidator(schema);
    return values.filter((value) => check(value).valid);
  };
  const objectSchema = soundSchema.map((schema) => ({ ...schema, type: "object" }));

  it("accepts the same results as before", () => {
    fc.assert(
      fc.property(objectSchema, (schema) => {
        expect(accepted(output(schema))).toEqual(accepted(schema));
      }),
    );
  });

  it("requires no argument that a valid call could leave out", () => {
    fc.assert(
      fc.property(objectSchema, (schema) => {
        const { required = [] } = input(schema);
        for (const value of accepted(schema)) expect(required.filter((name) => !(name in value))).toEqual([]);
      }),
    );
  });
});
