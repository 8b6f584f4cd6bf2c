import { distance } from "fastest-levenshtein";
import type { Term } from "./query.ts";
import { alternativesOf } from "./thesaurus.ts";
import { postingsAnywhere, type ToolIndex } from "./tool-index.ts";
import { WEIGHTS } from "./weights.ts";
import { stemOf } from "./words.ts";

// Each costs a pass over the catalogs' words, and a text with more of them is not a mistyped request.
const MAX_UNKNOWN_WORDS = 8;

/** Lets each word that no tool and no vocabulary line has stand for the catalogs' words that look like it. */
export function addNearWords(terms: Term[], indexes: ToolIndex[]): void {
  const unknown = terms.filter(
    ({ stem, word }) =>
      stem !== undefined &&
      /^\D{3,30}$/.test(word) &&
      alternativesOf(stem).size === 1 &&
      indexes.every((index) => postingsAnywhere(index, stem).length === 0),
  );
  for (const term of unknown.slice(0, MAX_UNKNOWN_WORDS)) {
    for (const index of indexes) {
      for (const stem of index.heads.keys()) {
        // Few slips hit the first letter, and allowing them turns too many real words into others.
        if (stem[0] !== term.word[0] || term.alternatives.has(stem)) continue;
        if (isTypo(term.word, stem)) {
          for (const [other, weight] of alternativesOf(stem)) term.alternatives.set(other, weight * WEIGHTS.typo);
        } else if (stem.startsWith(term.word)) term.alternatives.set(stem, WEIGHTS.prefix);
      }
    }
  }
}

/** One letter wrong, missing or extra, or two swapped, in the part of the word that the stem covers. */
function isTypo(word: string, stem: string): boolean {
  if (word.length < 4 || stem.length < 3) return false;
  if (stem.length > 3 && word.length > 4 && distance(stemOf(word), stem) <= 1) return true;
  let at = 0;
  while (at < stem.length && word[at] === stem[at]) at++;
  const [start, wrong, next, right] = [word.slice(0, at), word.charAt(at), word.charAt(at + 1), stem.charAt(at)];
  if (
    at < 1 ||
    (at < Math.min(stem.length, word.length) / 2 &&
      !word.includes(right, at) &&
      !stem.includes(wrong, at) &&
      next !== stem[at + 1])
  )
    return false;
  const repairs = [start + next + wrong + word.slice(at + 2), start + right + word.slice(at)];
  if (word.length > 4) repairs.push(start + word.slice(at + 1), start + right + word.slice(at + 1));
  return repairs.some((repair) => repair.startsWith(stem.slice(0, -1)) && stemOf(repair) === stem);
}
