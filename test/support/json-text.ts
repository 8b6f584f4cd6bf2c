import fc from "fast-check";

const space = fc.constantFrom("", "", "", " ", "\t", " \r ");
const character = fc.oneof(
  fc.constantFrom(
    "a",
    "é",
    "😀",
    "{",
    "]",
    ",",
    ":",
    " ",
    '\\"',
    "\\\\",
    "\\/",
    "\\n",
    "\\u0022",
    "\\ud83d",
    "x".repeat(150),
  ),
  fc.string({ unit: "binary", maxLength: 3 }).map((text) => JSON.stringify(text).slice(1, -1)),
);
const string = fc.array(character, { maxLength: 8 }).map((characters) => `"${characters.join("")}"`);
const key = fc.oneof(string, fc.constantFrom('"id"', '"result"', '"\\u0069d"', '"__proto__"', '"1"'));
const scalar = fc.oneof(
  string,
  fc.constantFrom("true", "false", "null", "0", "-0", "1.50", "1E+2", "2e-3", "9007199254740993"),
  fc.bigInt().map(String),
);
const spaced = (text) => fc.tuple(space, text, space).map((parts) => parts.join(""));
const joined = (open, item, close) =>
  fc.tuple(fc.array(item, { maxLength: 4 }), space).map(([items, gap]) => open + (items.join(",") || gap) + close);

/** JSON as any serialiser might write it, on one line. */
export const jsonText = fc.letrec((tie) => ({
  value: fc.oneof({ maxDepth: 4 }, scalar, tie("object"), tie("array")),
  array: joined("[", spaced(tie("value")), "]"),
  object: joined(
    "{",
    fc.tuple(spaced(key), spaced(tie("value"))).map((pair) => pair.join(":")),
    "}",
  ),
})).value;
