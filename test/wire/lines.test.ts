import fc from "fast-check";
import { expect, test } from "vitest";
import { Json } from "../../src/wire/json.ts";
import { LineSplitter } from "../../src/wire/lines.ts";
import { Peer } from "../../src/wire/peer.ts";
import { jsonText } from "../support/json-text.ts";

function split(text, sizes, limit) {
  const seen = [];
  const sink = { message: (message) => seen.push(message), unreadable: (cause, edges) => seen.push({ cause, edges }) };
  const splitter = new LineSplitter(sink, limit);
  const bytes = Buffer.from(text);
  for (let at = 0, turn = 0; at < bytes.length; turn++) {
    const size = sizes[turn % sizes.length];
    splitter.push(bytes.subarray(at, at + size));
    at += size;
  }
  return seen;
}

const chunkSizes = fc.array(fc.integer({ min: 1, max: 300 }), { minLength: 1 });

test("any chunking gives the same messages", () => {
  const line = fc.tuple(fc.constantFrom("", "\uFEFF", " "), jsonText, fc.constantFrom("\n", "\r\n", "\n\n"));
  fc.assert(
    fc.property(fc.array(line), chunkSizes, (lines, sizes) => {
      const text = lines.map(([start, value, end]) => `${start}{"v":${value}}${end}`).join("");
      expect(split(text, sizes).map((message) => message.text)).toEqual(lines.map(([, value]) => `{"v":${value}}`));
    }),
  );
});

test("a reply's result comes through as its bytes, wherever the id stands", async () => {
  await fc.assert(
    fc.asyncProperty(
      jsonText,
      fc.shuffledSubarray([0, 1, 2, 3], { minLength: 4 }),
      chunkSizes,
      async (value, order, sizes) => {
        const result = `{ "id":7,"v":${value} }`;
        const members = ['"jsonrpc":"2.0"', '"id":1', `"result":${result}`, `"extra":${value}`];
        const peer = new Peer(() => {}, {});
        const answer = peer.request("anything", Json.EMPTY);
        for (const message of split(`{${order.map((index) => members[index])}}\n`, sizes)) peer.receive(message);
        expect((await answer).text).toBe(result);
      },
    ),
  );
});

test("a line past the limit is refused by its edges, and costs no other line", () => {
  fc.assert(
    fc.property(chunkSizes, (sizes) => {
      const [first, refused, last] = split(`{"a":1}\n{"big":"${"x".repeat(5000)}","id":4}\n{"b":2}\n`, sizes, 2000);
      expect([first.text, last.text]).toEqual(['{"a":1}', '{"b":2}']);
      expect(refused.cause).toMatch(/larger than/);
      expect(refused.edges).toBe('{"big":"…","id":4}');
    }),
  );
});

test("JSON at the end of a log line is not taken for a message", () => {
  expect(split('got {"jsonrpc":"2.0","id":1,"result":{}}\n', [9])).toMatchObject([{ cause: "not a JSON object" }]);
});
