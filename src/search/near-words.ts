import type { Term } from "./query.ts";
import type { ServerTools } from "./score.ts";
import { addAlternative, alternativesOf } from "./thesaurus.ts";
import { postingsAnywhere } from "./tool-index.ts";
import { CERTAINTY } from "./weights.ts";
import { stemOf } from "./words.ts";

// Each unknown word costs a pass over the catalogs' words, and a text with more of them is no mistyped request.
const MAX_UNKNOWN_WORDS = 8;

/**
 * Reads each word that neither the tools nor the vocabulary have as a typo, as the start of a word, or as two words
 * run together. `isKnown` says whether any server or tool uses a stem.
 */
export function addNearWords(terms: Term[], servers: ServerTools[], isKnown: (stem: string) => boolean): void {
  const unknown = terms.filter(
    ({ stem, word }) =>
      stem !== undefined &&
      /^\D{3,30}$/.test(word) &&
      alternativesOf(stem).size === 0 &&
      !isKnown(stem) &&
      servers.every(({ index }) => postingsAnywhere(index, stem).length === 0),
  );
  for (const { word, alternatives } of unknown.slice(0, MAX_UNKNOWN_WORDS)) {
    // Few typos lose the first letter, and allowing that turns too many real words into others.
    for (const stem of stemsStartingLike(word, servers)) {
      if (isTypo(word, stem)) {
        addAlternative(alternatives, stem, CERTAINTY.typo);
        for (const [other, certainty] of alternativesOf(stem))
          addAlternative(alternatives, other, certainty * CERTAINTY.typo);
      } else if (stem.startsWith(word)) addAlternative(alternatives, stem, CERTAINTY.prefix);
    }
    for (let cut = 3; cut <= word.length - 2; cut++) {
      const halves = [stemOf(word.slice(0, cut)), stemOf(word.slice(cut))];
      if (halves.every(isKnown)) addAlternative(alternatives, halves.join(" "), CERTAINTY.compound);
    }
  }
}

/** The stems with the word's first letter, or with its first two the other way round. */
function stemsStartingLike([first = "", second = ""]: string, servers: ServerTools[]): Set<string> {
  const stems = new Set<string>();
  for (const { words, index } of servers) {
    for (const start of [first, second + first]) {
      for (const stem of words.keys()) if (stem.startsWith(start)) stems.add(stem);
      for (const stem of index.heads.startingWith(start)) stems.add(stem);
    }
  }
  return stems;
}

/** Whether correcting one typo, where the word first differs from the stem, gives a form of that stem. */
function isTypo(word: string, stem: string): boolean {
  if (word.length < 4 || stem.length < 3) return false;
  let at = 0;
  while (at < stem.length && word[at] === stem[at]) at++;
  // A typo in the ending: "repositroy", "deploymnet".
  if (at === stem.length) return at >= 5 && word.length - at <= 5;
  const [start, wrong, next, right] = [word.slice(0, at), word.charAt(at), word.charAt(at + 1), stem.charAt(at)];
  const repairs = [start + next + wrong + word.slice(at + 2), start + right + word.slice(at)];
  // Four letters are one change away from too many other words.
  if (word.length > 4) repairs.push(start + word.slice(at + 1), start + right + word.slice(at + 1));
  const root = stem.slice(0, -1);
  return repairs.some((repair) => repair.startsWith(root) && stemOf(repair) === stem);
}
