import fc from "fast-check";

const name = fc.constantFrom("a", "b", "default", "description", "__proto__", "constructor", "root", "a\nb");
const ref = fc.constantFrom(
  ...["#", "#/$defs/a", "#/$defs/b", "#/$defs/root", "#/definitions/a", "#/properties/a", "#/properties", "#/default"],
  ...["#/anyOf/0", "#/oneOf/0/properties/a", "#/$defs/__proto__", "#/%", "#a", "a", "other.json#/a", ""],
);
const junk = fc.oneof(fc.jsonValue({ maxDepth: 2 }), fc.constant({ toString: 1 }));
const keyword = fc.constantFrom(
  ..."type properties required items enum const anyOf oneOf allOf not $ref $defs description default examples".split(
    " ",
  ),
  ..."pattern patternProperties nullable id $id $anchor $async formatMaximum minimum dependencies x-a".split(" "),
);

const entries = (entry) => fc.array(entry, { maxLength: 4 }).map(Object.fromEntries);
const under = (keywords, value) => fc.tuple(fc.constantFrom(...keywords), value);

function schemas(depth, withJunk) {
  const plain = [
    under(["type"], fc.constantFrom("object", "object", "array", "string", "number", ["array", "null"])),
    under(["required"], fc.uniqueArray(name, { maxLength: 2 })),
    under(["enum"], fc.constantFrom(["a"], ["a", 1])),
    under(["const", "default"], fc.constantFrom("b", 1)),
    under(["description"], fc.string({ unit: "binary" })),
  ];
  if (withJunk) plain.push(under(["$ref", "$ref", "$id"], ref), fc.tuple(keyword, junk));
  if (depth === 0) return entries(fc.oneof(...plain));
  const sub = fc.oneof({ arbitrary: schemas(depth - 1, withJunk), weight: 8 }, fc.boolean());
  return entries(
    fc.oneof(
      ...plain,
      {
        arbitrary: under(["properties", "properties", "$defs", "definitions"], entries(fc.tuple(name, sub))),
        weight: 4,
      },
      { arbitrary: under(["anyOf", "oneOf", "allOf"], fc.array(sub, { minLength: 1, maxLength: 3 })), weight: 2 },
      under(["items", "not"], sub),
    ),
  );
}

/** Valid schemas with no references. */
export const soundSchema = schemas(2, false);

/** Tools with junk wherever an upstream could put it. */
export const oddTool = fc
  .record(
    {
      name: fc.string({ unit: "binary" }),
      inputSchema: schemas(3, true),
      outputSchema: fc.oneof(junk, { arbitrary: schemas(2, true).map((s) => ({ ...s, type: "object" })), weight: 5 }),
      description: fc.oneof(fc.string({ unit: "binary" }), junk),
      title: junk,
      annotations: fc.oneof(junk, entries(under(["title", "readOnlyHint", "destructiveHint"], junk))),
      icons: fc.oneof(junk, fc.array(entries(under(["src", "sizes", "theme", "mimeType"], junk)))),
      execution: fc.oneof(junk, fc.record({ taskSupport: junk })),
      _meta: junk,
    },
    { requiredKeys: ["name", "inputSchema"] },
  )
  .map((tool) => JSON.parse(JSON.stringify(tool)));

/** Each definition leads twice to the next, so following every path would take 2^length steps. */
export function doublingChain(length, keyword) {
  const next = (at) => ({ $ref: `#/$defs/d${at}` });
  const link = (at) => ({ [keyword]: [next(at + 1), next(at + 1)], properties: { [`p${at}`]: next(0) } });
  const $defs = Object.fromEntries(Array.from({ length }, (_, at) => [`d${at}`, link(at)]));
  return { type: "object", ...next(0), $defs: { ...$defs, [`d${length}`]: { type: "object" } } };
}
