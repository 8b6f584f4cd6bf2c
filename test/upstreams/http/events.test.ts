import { createParser } from "eventsource-parser";
import fc from "fast-check";
import { expect, test } from "vitest";
import { EventParser } from "../../../src/upstreams/http/events.ts";

function parsed(text, sizes = [Number.POSITIVE_INFINITY]) {
  const heard = [];
  const parser = new EventParser({ event: (event) => heard.push(event), retry: (ms) => heard.push(ms) });
  const bytes = Buffer.from(text);
  for (let at = 0, turn = 0; at < bytes.length; turn++) {
    const size = sizes[turn % sizes.length];
    parser.push(bytes.subarray(at, at + size));
    at += size;
  }
  parser.end();
  // The data is read last, to show that no later event has written over it.
  return heard.map((each) => (each.data ? { ...each, data: `${each.data}` } : each));
}

test("events are those that a reference parser finds, wherever the chunks are cut", () => {
  const name = fc.constantFrom("data", "data", "data", "event", "retry", "", "datum", "a-very-long-name-data");
  const value = fc.string({ unit: fc.constantFrom("a", "7", " ", ":", "é", "🎉", "data"), maxLength: 6 });
  const line = fc
    .tuple(
      name,
      fc.oneof(
        fc.constant(""),
        value.map((text) => `:${text}`),
      ),
    )
    .map((parts) => parts.join(""));
  const lines = fc.array(fc.tuple(line, fc.constantFrom("\n", "\r", "\r\n", "\n\n")), { maxLength: 20 });
  fc.assert(
    fc.property(lines, fc.array(fc.integer({ min: 1, max: 60 }), { minLength: 1 }), (parts, sizes) => {
      const text = `${parts.flat().join("")}\n\n`;
      const expected = [];
      createParser({
        onEvent: ({ event, id, data }) =>
          expected.push({ type: event || "message", id, data: data.replaceAll("\n", " ") }),
        onRetry: (ms) => expected.push(ms),
      }).feed(text);
      expect(parsed(`\uFEFF${text}`, sizes)).toEqual(expected);
    }),
    { seed: 1, numRuns: 2000 },
  );
});

test("an id counts without data, and not for an event that the end cut short", () => {
  expect(parsed("id: 1\n\ndata: a\nid: 2\ndata: b\n\nid: 3\ndata: c")).toEqual([
    { type: "message", id: "1", data: "" },
    { type: "message", id: "2", data: "a b" },
    { type: "message", id: undefined, data: "c" },
  ]);
});
