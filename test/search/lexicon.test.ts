import fc from "fast-check";
import { expect, test } from "vitest";
import { sampleQueries, sampleSources } from "../../bench/ranking/sample.ts";
import { Lexicon, packLexicon } from "../../src/search/lexicon.ts";
import { search } from "../../src/search/search.ts";
import { buildIndex } from "../../src/search/tool-index.ts";
import { ByteList, packParts, packTexts } from "../../src/text/byte-list.ts";

const SEEDED = { seed: 1, numRuns: 100 };
const word = fc.string({ unit: fc.constantFrom("a", "b", "é", "한", "😀"), minLength: 1, maxLength: 4 });

test("a lexicon answers as the map that it was made from", () => {
  const entries = fc.array(fc.tuple(word, fc.array(fc.nat())), { size: "medium" });
  const check = (pairs, others) => {
    const map = new Map<string, number[]>(pairs);
    const lexicon = new Lexicon(packLexicon(map));
    for (const key of [...map.keys(), ...others]) {
      expect([lexicon.has(key), [...lexicon.get(key)]]).toEqual([map.has(key), map.get(key) ?? []]);
    }
    for (const start of others) {
      expect(lexicon.startingWith(start)).toEqual([...map.keys()].filter((key) => key.startsWith(start)));
    }
  };
  fc.assert(fc.property(entries, fc.array(word), check), { ...SEEDED, numRuns: 40 });
});

test("lists come back from inside another, and one that was cut is refused", () => {
  const check = (lists) => {
    const bytes = packParts(lists.map(packTexts));
    const outer = new ByteList(bytes);
    expect(lists.map((_, at) => new ByteList(outer.part(at)).texts())).toEqual(lists);
    expect(() => new ByteList(bytes.subarray(0, -1))).toThrow("damaged");
  };
  fc.assert(fc.property(fc.array(fc.array(word)), check), SEEDED);
});

test("a limit changes neither the order nor the total", () => {
  const copies = Array.from({ length: 8 }, () => sampleSources).flat();
  const sources = copies.map(({ server, tools }) => ({ server, index: buildIndex(tools) }));
  for (const { query } of sampleQueries.slice(0, 15)) {
    const all = search(sources, query);
    expect(all.total).toBe(all.matches.length);
    expect(search(sources, query, 45)).toEqual({ ...all, matches: all.matches.slice(0, 45) });
  }
});
