import fc from "fast-check";
import { expect, test } from "vitest";
import { contentsOf, dataBytesOf, documentOf, joined } from "../../src/meta/results/contents.ts";
import { grep as grepPieces } from "../../src/meta/results/grep.ts";
import { pageOf, slice } from "../../src/meta/results/page.ts";
import { compact, piecesOf } from "../../src/meta/results/pieces.ts";
import { select as selectValue } from "../../src/meta/results/select.ts";
import { shapeOf as shapeOfJson } from "../../src/meta/results/shape.ts";
import { spanTest } from "../../src/meta/results/span.ts";
import { written } from "../../src/meta/results/values.ts";
import { exactValue } from "../../src/wire/exact.ts";
import { Json } from "../../src/wire/json.ts";
import { jsonText } from "../support/json-text.ts";

const grep = (text, pattern) => grepPieces([text], pattern).lines;
const shapeOf = (value, chars) => shapeOfJson(Json.of(value), chars);
const select = (source, expression) => {
  const selection = selectValue(source, expression);
  return "picked" in selection ? { picked: [...written(selection.picked)].join("") } : selection;
};
const contents = (texts, structuredContent) =>
  contentsOf(Json.of({ content: texts.map((text) => ({ type: "text", text })), structuredContent }));

test.each([
  [["summary"], { n: 1 }, { n: 1 }, 'summary\n{"n":1}'],
  [['{\n "n": 1\n}'], { n: 1 }, { n: 1 }, '{\n "n": 1\n}'],
  [['{"id":"7"}'], { id: "7" }, { id: "7" }, '{"id":"7"}'],
  [["[1]"], { content: "[1]" }, [1], "[1]"],
  [[], { result: "plain" }, "plain", "plain"],
  [["[1]"], undefined, [1], "[1]"],
  [["{}", "{}"], undefined, [{}, {}], "{}\n{}"],
  [["Found:", "{}"], undefined, "Found:\n{}", "Found:\n{}"],
])("the text %j with the structured content %j means %j", (texts, structured, data, document) => {
  expect(JSON.parse(dataBytesOf(contents(texts, structured)))).toEqual(data);
  expect([...joined(documentOf(contents(texts, structured)))].join("")).toBe(document);
});

test("an integer too large for a double becomes a string, and nothing else changes", () => {
  expect(
    exactValue(
      Json.parse('[9007199254740993,-9007199254740993,9007199254740991,1234567890123456.5,"é 9007199254740993"]'),
    ),
  ).toEqual(["9007199254740993", "-9007199254740993", 9007199254740991, 1234567890123456.5, "é 9007199254740993"]);
  const rounded = (value) =>
    JSON.stringify(value, (_, each) => (typeof each === "string" && /^-?\d{16,}$/.test(each) ? Number(each) : each));
  fc.assert(fc.property(jsonText, (text) => rounded(exactValue(Json.parse(text))) === rounded(JSON.parse(text))));
});

test("pages of any size rebuild a text, and none splits a character", () => {
  fc.assert(
    fc.property(fc.string({ unit: "binary" }), fc.integer({ min: 1, max: 7 }), (text, limit) => {
      const pages = Array.from(
        { length: Math.ceil(text.length / limit) },
        (_, page) => slice(text, page * limit, limit).text,
      );
      expect(pages.join("")).toBe(text);
      expect(pages.every((page) => page.isWellFormed())).toBe(true);
    }),
  );
});

test("a shape names optional keys, counts items, and keeps to its size", () => {
  expect(
    shapeOf(
      {
        items: [
          { id: 1, "a b": null },
          { id: 2, "a b": ["x"], note: "n" },
        ],
      },
      200,
    ),
  ).toBe('{items: [2 × {id: 1, "a b": [1 × "x"], note?: "n"}]}');
  fc.assert(
    fc.property(
      fc.jsonValue(),
      fc.integer({ min: 10, max: 300 }),
      (value, chars) => shapeOf(value, chars).length <= chars,
    ),
  );
});

test("grep takes plain text or a pattern, and shows a long line around each match", () => {
  expect(grep("a\nf(x)\nF1\n", "f(x)")).toEqual(["line 2, offset 2: f(x)"]);
  expect(grep("a\nf(x)\nF1\n", "^f\\d$")).toEqual(["line 3, offset 7: F1"]);
  expect(grep("a\nf(x)", "f(")).toHaveLength(1);
  const found = grep(`${"x".repeat(5000)}needle`.repeat(3), "needle");
  expect(found.map((line) => line.includes("needle") && line.length < 400)).toEqual([true, true, true]);
});

test("select orders numbers as numbers, and finds the latest of dates", () => {
  const rows = contents([], {
    rows: [
      { n: 10, at: "2020-02-01" },
      { n: 9, at: "2021-01-01" },
    ],
  });
  expect(select(rows, "[sort(rows[].n), max_by(rows, &at).n, min_by(rows, &at).n, max_by(rows, &n).n]")).toEqual({
    picked: "[[9,10],9,10,10]",
  });
});

test("select filters by date, and never answers from one block of several", () => {
  expect(select(contents([], { at: ["2020-02-01", "2021-01-01"] }), "at[?@>'2020-12-31']")).toEqual({
    picked: '["2021-01-01"]',
  });
  expect(select(contents(["Found:", '{"id":1}']), "id")).toEqual({ picked: "1" });
  expect(select(contents(["Found:", '{"id":1}', '{"id":2}']), "id")).toHaveProperty("missed");
});

test("a long text is the same in pieces, wherever their edges fall", () => {
  const unit = fc.array(fc.constantFrom("\\\\", "\\n", '\\"', "\\u00e9", "\\ud83d\\ude00", "😀", "é", "u", " "), {
    minLength: 1,
  });
  fc.assert(
    fc.property(unit, fc.nat(12), fc.nat(70_000), (parts, shift, offset) => {
      const literal = `"${"x".repeat(shift)}${parts.join("").repeat(140_000 / parts.join("").length)}"`;
      const text = JSON.parse(literal);
      const pieces = [...piecesOf(Json.parse(literal))];
      expect(pieces.join("") === text && pieces.every((piece) => piece.isWellFormed())).toBe(true);
      expect(pageOf(pieces, offset % text.length, 50)).toEqual({
        ...slice(text, offset % text.length, 50),
        length: text.length,
      });
      expect([...compact(Json.parse(`[ 1.0,\t${literal} ]`))].join("") === `[1.0,${JSON.stringify(text)}]`).toBe(true);
    }),
    { seed: 12, numRuns: 60 },
  );
});

test.each(["\n", " "])("grep finds each match of a long text once, with lines split by %j", (separator) => {
  const lines = Array.from({ length: 3000 }, (_, n) => `${"-".repeat(n % 2 ? 1990 : 290)}hit${n}`);
  const text = lines.join(separator);
  const found = grepPieces(piecesOf(Json.of(text)), "hit\\d+").lines;
  expect(found.map((line) => /hit(\d+)/.exec(line)[1])).toEqual(lines.map((_, n) => `${n}`));
  const [, number, offset, shown] = /^line (\d+), offset (\d+): …(.*)/.exec(found.at(-1));
  expect([Number(number), text.slice(offset)]).toEqual([separator === "\n" ? 3000 : 1, shown]);
});

test.each([
  ["first.*last", " ", 1],
  ["first[^]*?last", "\n", 1],
  ["last(?<=first.*)", " ", 1],
  ["first(?!.*last)", " ", 0],
  ["first.*word ?$", " ", 0],
])("grep reads %s across three million characters", (pattern, separator, count) => {
  const text = `first ${`word${separator}`.repeat(600_000)}last`;
  const { lines, mayMiss } = grepPieces(piecesOf(Json.of(text)), pattern);
  expect([lines.length, mayMiss]).toEqual([count, false]);
});

test.each([
  ["first.*last", " ", true],
  ["first[\\s\\S]+last", "\n", true],
  ["first(\\s\\w+){9,}!", "\n", true],
  ["first.*last", "\n", false],
  ["first.{0,200}last", " ", false],
  ["first\\s+\\d*last", " ", false],
  ["f(.*", " ", false],
])("in a longer text, grep says whether it may miss %s among words split by %j", (pattern, separator, expected) => {
  const text = `${`word${separator}`.repeat(1_000_000)}first`;
  expect(grepPieces(piecesOf(Json.of(text)), pattern).mayMiss).toBe(expected);
});

test("no match runs through a text that it is said not to span", () => {
  const repeated = (part) =>
    fc.tuple(part, fc.constantFrom("", "", "*", "+?", "?", "{2}", "{0,9}", "{2,}")).map((each) => each.join(""));
  const atom = fc.constantFrom("a", "B", ".", "\\n", "\\x61", "\\s", "\\W", "[^a]", "[\\]b]", "\\*");
  const group = fc.tuple(repeated(atom), fc.constantFrom("", "|"), atom).map((each) => `(${each.join("")})`);
  const source = fc.array(repeated(fc.oneof(atom, group)), { minLength: 1, maxLength: 3 }).map((each) => each.join(""));
  const text = fc.string({ unit: fc.constantFrom("a", "b", "\n", "*"), maxLength: 12 });
  fc.assert(
    fc.property(source, text, (source, text) => {
      const [match = ""] = new RegExp(source, "im").exec(text) ?? [];
      expect(spanTest(source)(match)).toBe(true);
    }),
    { numRuns: 5000 },
  );
});
