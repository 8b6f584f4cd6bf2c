import fc from "fast-check";
import { expect, test } from "vitest";
import { MEANINGS } from "../../src/search/vocabulary.ts";
import { findStem, splitCamelCase, stemOf, wordsOf } from "../../src/search/words.ts";

test.each([
  ["getHTTPStatus", "get http status"],
  ["listPRs", "list prs"],
  ["im.v1.chatMembers.get", "im v1 chat members get"],
  ["API-post-search", "api post search"],
  ["Crème—brûlée", "creme brulee"],
  ["查询天气pdf", "查询 询天 天气 pdf"],
])("%s has the words %s", (text, words) => {
  expect(wordsOf(splitCamelCase(text)).join(" ")).toBe(words);
});

test("forms of one word share a stem, and look-alikes do not", () => {
  expect(["queries", "wrote", "settings"].map(stemOf)).toEqual(["query", "writing", "setting"].map(stemOf));
  expect(stemOf("customers")).not.toBe(stemOf("custom"));
});

test("searching a text for a stem finds what splitting it into words would", () => {
  const endings = fc.constantFrom("", "s", "ed", "ing");
  const bases = fc.constantFrom("file", "query", "capability", "list", "listen", "use", "user", "copy", "a", "refile");
  const words = fc.tuple(bases, endings).map((parts) => parts.join(""));
  fc.assert(
    fc.property(fc.array(words), words, fc.constantFrom(" ", "_", ".\n"), (all, word, gap) => {
      const stem = stemOf(word);
      expect(findStem(all.join(gap), stem)).toHaveLength(all.filter((other) => stemOf(other) === stem).length);
    }),
  );
});

test("every line of the vocabulary can be found by the first word of each entry", () => {
  const lines = MEANINGS.split("\n").filter((line) => line && !line.startsWith("#"));
  const starts = new Set(lines.flatMap((line) => line.split(/, | < /).map((entry) => entry.split(" ")[0])));
  const lost = [...starts].filter((word) => findStem(MEANINGS, stemOf(word)).length === 0);
  expect(lost).toEqual([]);
});
