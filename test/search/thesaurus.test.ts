import { expect, test } from "vitest";
import { alternativesOf, phrasesAt } from "../../src/search/thesaurus.ts";
import { MEANINGS, SPELLINGS } from "../../src/search/vocabulary.ts";
import { stemOf } from "../../src/search/words.ts";

const stems = (phrase) => phrase.split(" ").map(stemOf);
const certainty = (typed, meant) => alternativesOf(stems(typed).join(" ")).get(stems(meant).join(" ")) ?? 0;

test("every line is entries of at most six plain words, with one `<` at most", () => {
  const entry = "[a-z0-9]+(?: [a-z0-9]+){0,5}";
  const list = `${entry}(?:, ${entry})*`;
  const wellFormed = new RegExp(`^(?:|# .*|${list}(?: < ${list})?)$`);
  expect(`${SPELLINGS}${MEANINGS}`.split("\n").filter((line) => !wellFormed.test(line))).toEqual([]);
});

test("synonyms go both ways and hints one way", () => {
  expect(certainty("folder", "directory")).toBeGreaterThan(0);
  expect(certainty("directory", "folder")).toBeGreaterThan(0);
  expect(certainty("umbrella", "weather")).toBeGreaterThan(0);
  expect(certainty("weather", "umbrella")).toBe(0);
});

test("an abbreviation has the meanings of its full form, with less certainty", () => {
  expect(certainty("pr", "mr")).toBeGreaterThan(0);
  expect(certainty("pr", "pull request")).toBeGreaterThan(certainty("pr", "mr"));
});

test("a phrase is found only whole", () => {
  expect(phrasesAt(stems("open pull requests"), 1)).toContain("pull request");
  expect(phrasesAt(stems("pull the request"), 0)).toEqual([]);
});
