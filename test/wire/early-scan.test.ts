import { expect, test } from "vitest";
import { Json } from "../../src/wire/json.ts";
import { LineSplitter } from "../../src/wire/lines.ts";

const TEXT = JSON.stringify('é"\\\u0001 plain text that goes on for a while\n'.repeat(120_000));
const ROWS = JSON.stringify(Array.from({ length: 200_000 }, (_, id) => ({ id, tags: [[], {}, "a\\"] })));
const LINE = `{"result":{"content":[{"text":${TEXT}}, 1],"rows":${ROWS}},"id":7}`;

function split(line, chunkBytes, limit) {
  const seen = [];
  const splitter = new LineSplitter(
    { message: (json) => seen.push(json), unreadable: (...why) => seen.push(why.join(" ")) },
    limit,
  );
  const bytes = Buffer.concat([Buffer.from(line), Buffer.from('\n{"id":8}\n')]);
  for (let at = 0; at < bytes.length; at += chunkBytes) splitter.push(bytes.subarray(at, at + chunkBytes));
  expect(seen[1].text).toBe('{"id":8}');
  return seen[0];
}

test.each([65_536, 9973, 50e6])("a huge line in chunks of %d bytes has the same members", (chunkBytes) => {
  const message = split(LINE, chunkBytes);
  const result = message.get("result");
  expect(message.get("id").text).toBe("7");
  expect([result.get("rows").text === ROWS, result.get("content").items()[0].get("text").text === TEXT]).toEqual([
    true,
    true,
  ]);
});

test.each([0.1, 0.3, 0.7, 0.999])("a fault at %d of a huge line is found", (share) => {
  const at = Math.floor(LINE.length * share);
  expect(split(`${LINE.slice(0, at)}\u0002${LINE.slice(at)}`, 65_536)).toContain("not valid JSON");
});

test.each([65_536, 9973])("a huge line is mended as a whole one is, in chunks of %d bytes", (chunkBytes) => {
  const pattern = Buffer.concat([Buffer.from("é🎉 plain words "), Buffer.of(0xff, 0xe2, 0x82, 0x20, 0x80, 0xf0, 0x9f)]);
  const text = Buffer.alloc(12e6, pattern);
  const line = Buffer.concat([Buffer.from('\uFEFF {"text":"'), text, Buffer.from('"}')]);
  expect(
    split(line, chunkBytes)
      .get("text")
      .bytes.equals(Buffer.from(`"${text}"`)),
  ).toBe(true);
});

test("a huge line past the limit keeps its edges", () => {
  expect(split(LINE, 65_536, 11e6)).toMatch(/larger than.*\{"result".*"id":7\}$/);
});

test("a member or item is added without reading the others", () => {
  const added = [Json.parse("[ ]").plus(1), Json.parse('["é"]').plus(1).plus(2), Json.parse('{"a":1}').plus(2, "b")];
  expect(added.map(({ value }) => value)).toEqual([[1], ["é", 1, 2], { a: 1, b: 2 }]);
  expect([added[1].items().length, added[2].get("b").text]).toEqual([3, "2"]);
});
