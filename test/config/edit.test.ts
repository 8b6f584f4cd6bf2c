import { chmodSync, lstatSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { editJsonc, editJsoncFile } from "../../src/config/edit.ts";
import { parseJsonc, plainValue } from "../../src/config/jsonc.ts";
import { sandbox } from "../support/sandbox.ts";

const edit = (text, path, value) => editJsonc(text, [{ path, value }], "f");
const parsed = (text) => plainValue(parseJsonc(text, "f"));

test.each([
  ['{\n  "a": 1 // of a\n}', ["b"], 2, '{\n  "a": 1, // of a\n  "b": 2\n}'],
  ['\uFEFF{\r\n\t"a": 1,\r\n}\r\n', ["b", "c"], 2, '\uFEFF{\r\n\t"a": 1,\r\n\t"b": {\r\n\t\t"c": 2\r\n\t},\r\n}\r\n'],
  ['{\n    "a": ["x" /* mine */]\n}', ["a", -1], "y", '{\n    "a": ["x", "y" /* mine */]\n}'],
  ['{\n  "a": {}\n}', ["a", "b"], 1, '{\n  "a": {\n    "b": 1\n  }\n}'],
  ['{"a":null}', ["a", "b"], 1, '{"a":{"b":1}}'],
  ["// nothing yet", ["a"], 1, '// nothing yet\n{\n  "a": 1\n}\n'],
  ['{"a":1,"a":2}', ["a"], 3, '{"a":1,"a":3}'],
  ['{"a":1,"b":1.10,"a":2}', ["a"], undefined, '{"b":1.10}'],
  ['{\n  "a": 1, // of a\n  "b": 2\n}', ["b"], undefined, '{\n  "a": 1 // of a\n}'],
  ['{\n  "a": 1,\n  // of b\n  "b": 2\n}', ["a"], undefined, '{\n  // of b\n  "b": 2\n}'],
  ['{\n  "a": 1,\n}', ["a"], undefined, "{}"],
  ['{ "a": [ 1 ] }', ["a"], [1], '{ "a": [ 1 ] }'],
])("%j with %j set to %j", (text, path, value, expected) => {
  expect(edit(text, path, value)).toBe(expected);
});

const gap = fc.constantFrom("", " ", "\n", "\r\n  ", " /* c, */ ", " // c, }\n", "\n\t");
const key = fc.constantFrom("a", "b", "c", "d");
const documents = fc
  .tuple(fc.array(fc.tuple(key, gap, gap), { maxLength: 4 }), gap, fc.boolean())
  .map(([members, end, trailing]) => {
    const body = members.map(([name, before, after], index) => `${before}"${name}": ${index}${after}`).join(",");
    return `{${body}${trailing && body ? "," : ""}${end}}`;
  });

test("any edit gives the same data as on a plain object, and keeps every comment", () => {
  const values = fc.constantFrom(undefined, 1, "x", { deep: [1, 2] });
  fc.assert(
    fc.property(documents, key, values, (text, name, value) => {
      const edited = edit(text, [name], value);
      expect(parsed(edited)).toEqual({ ...parsed(text), [name]: value });
      expect(edited.split(" c,").length).toBe(text.split(" c,").length);
    }),
    { numRuns: 3000 },
  );
});

test("adding a member and removing it again restores the bytes", () => {
  const data = fc.dictionary(key, fc.jsonValue({ maxDepth: 2 }));
  fc.assert(
    fc.property(data, fc.constantFrom("", "  ", "\t"), fc.constantFrom("\n", "\r\n"), (value, step, newline) => {
      const text = JSON.stringify(value, null, step).replaceAll("\n", newline);
      expect(edit(edit(text, ["new"], { x: [1] }), ["new"], undefined)).toBe(text);
    }),
  );
});

test.skipIf(process.platform === "win32")("a file keeps its symlink and mode, and a new one is private", () => {
  const box = sandbox();
  const real = box.write("real.json", "{}");
  chmodSync(real, 0o664);
  const link = join(box.dir, "link.json");
  symlinkSync(real, link);
  const edits = [{ path: ["a"], value: 1 }];
  expect([editJsoncFile(link, edits), editJsoncFile(link, edits)]).toEqual([true, false]);
  expect(lstatSync(link).isSymbolicLink()).toBe(true);
  expect(parsed(readFileSync(real, "utf8"))).toEqual({ a: 1 });
  expect(statSync(real).mode & 0o777).toBe(0o664);
  editJsoncFile(join(box.dir, "new/file.json"), edits);
  expect(statSync(join(box.dir, "new/file.json")).mode & 0o777).toBe(0o600);
});

test.each([
  [Buffer.from('{"b": "\xe9"}', "latin1"), "not UTF-8"],
  [Buffer.from('{"b": 1 "c": 2}'), "comma is missing"],
  [Buffer.from('{"a": []}'), "a is not an object"],
])("a file that cannot be edited faithfully is left alone (%#)", (bytes, cause) => {
  const file = join(sandbox().dir, "config.json");
  writeFileSync(file, bytes);
  expect(() => editJsoncFile(file, [{ path: ["a", "b"], value: 1 }])).toThrow(cause);
  expect(readFileSync(file)).toEqual(bytes);
});
