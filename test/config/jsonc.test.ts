import { truncateSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { LocatedError, parseJsonc, plainValue, readJsonc } from "../../src/config/jsonc.ts";
import { newFolder, write } from "./config-file.ts";

test("any JSON reads as JSON.parse reads it, with a BOM, comments, trailing commas and CRLF too", () => {
  fc.assert(
    fc.property(fc.jsonValue({ maxDepth: 5 }), (value) => {
      const clean = JSON.stringify(value, null, 1);
      const typed = `\uFEFF/* a */${clean.replace(/\n *[\]}]/g, ",$&").replaceAll("\n", " // b\r\n")}`;
      expect(plainValue(parseJsonc(typed, "f"))).toEqual(JSON.parse(clean));
    }),
  );
});

test("any text is read, or refused at a place", () => {
  const piece = fc.constantFrom(...'{}[],:"\\/*-1e.\n ', '"a"', "true");
  fc.assert(
    fc.property(fc.string({ unit: piece }), (text) => {
      try {
        plainValue(parseJsonc(text, "f"));
      } catch (error) {
        expect(error).toBeInstanceOf(LocatedError);
      }
    }),
  );
});

test.each([
  ['{\r\n"a": 1\r\n "b": 2}', "f:3:2: a comma is missing"],
  ["\uFEFF{'a': 1}", "f:1:2: strings need straight double quotes"],
  ['{"a": "C:\\Users"}', "f:1:7: invalid escape"],
  ['{\u00a0"a": 1}', "unexpected character U+00A0"],
  ["```json\n{}\n```", "Markdown fence"],
  ['{"a": {', "close brace expected"],
  ["[".repeat(100_000), "nested more than 64 deep"],
  [`[${"0,".repeat(1_000_000)}]`, "more than 1000000 values"],
])("mistake %# is named", (text, message) => {
  expect(() => parseJsonc(text, "f")).toThrow(message);
});

test("a syntax error doesn't quote the text", () => {
  expect(() => parseJsonc('{"token": hunter22}', "f")).toThrow(/^f:1:11: (?!.*hunter)/);
});

test("a file that can't be read says why", () => {
  const folder = newFolder();
  const file = join(folder, "f");
  expect(() => readJsonc(file)).toThrow(`${file}: no such file`);
  expect(() => readJsonc(folder)).toThrow("not a regular file");
  expect(() => readJsonc(write(file, Buffer.from('{\n"é": 1}', "latin1")))).toThrow(":2:2: the file is not UTF-8");
  truncateSync(file, 33 * 2 ** 20);
  expect(() => readJsonc(file)).toThrow("larger than 32 MiB");
});
