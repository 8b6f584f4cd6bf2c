import { memoize } from "./memoize.ts";
import { MEANINGS, SPELLINGS } from "./vocabulary.ts";
import { CERTAINTY } from "./weights.ts";
import { findStem, stemOf } from "./words.ts";

/** Phrases, as stems joined by spaces, and how surely each means what was typed, from 0 to 1. */
export type Alternatives = Map<string, number>;

/** A word or phrase of the vocabulary, and the part of its line that it may stand for. */
interface Entry {
  phrase: string;
  targets: string;
  isHint: boolean;
}

// Lines are found by string search when a query needs them: parsing them all would cost more than the search.
const spellingsFrom = memoize((stem) => entriesFrom(SPELLINGS, stem));
const meaningsFrom = memoize((stem) => entriesFrom(MEANINGS, stem));

/** Other ways to say a phrase: its spellings, their meanings, and the spellings of those. */
export const alternativesOf = memoize((phrase): ReadonlyMap<string, number> => {
  const found: Alternatives = new Map();
  for (const spelling of spellingsOf(phrase)) {
    addAlternative(found, spelling, CERTAINTY.spelling);
    for (const entry of entriesOf(spelling, meaningsFrom)) {
      targetsOf(entry).forEach((meaning, place) => {
        const certainty = entry.isHint ? CERTAINTY.hint : CERTAINTY.synonym;
        const fading = 1 - CERTAINTY.perPlace * Math.min(place, 3);
        for (const other of spellingsOf(meaning)) addAlternative(found, other, certainty * fading);
      });
    }
  }
  found.delete(phrase);
  return found;
});

/** The vocabulary's phrases of several words that start at this place among a query's stems. */
export function phrasesAt(stems: string[], start: number): string[] {
  const first = stems[start] as string;
  const following = `${stems.slice(start, start + 6).join(" ")} `;
  return [...spellingsFrom(first), ...meaningsFrom(first)]
    .map((entry) => entry.phrase)
    .filter((phrase) => phrase !== first && following.startsWith(`${phrase} `));
}

/** Adds an alternative, unless it is there with more certainty. */
export function addAlternative(alternatives: Alternatives, phrase: string, certainty: number): void {
  if (certainty > (alternatives.get(phrase) ?? 0)) alternatives.set(phrase, certainty);
}

function spellingsOf(phrase: string): Set<string> {
  return new Set([phrase, ...entriesOf(phrase, spellingsFrom).flatMap(targetsOf)]);
}

function entriesOf(phrase: string, from: (stem: string) => Entry[]): Entry[] {
  return from(phrase.split(" ", 1)[0] as string).filter((entry) => entry.phrase === phrase);
}

function targetsOf(entry: Entry): string[] {
  return entry.targets.split(", ").map(stemsOf);
}

/** The entries whose first word has this stem. */
function entriesFrom(text: string, stem: string): Entry[] {
  const entries: Entry[] = [];
  for (const at of findStem(text, stem)) {
    const start = text.lastIndexOf("\n", at) + 1;
    const startsEntry = at === start || text[at - 2] === "," || text[at - 2] === "<";
    if (!startsEntry || text[start] === "#") continue;
    const end = text.indexOf("\n", at);
    const targets = text.slice(start, end).split(" < ", 1)[0] as string;
    const phrase = stemsOf(text.slice(at, end).split(/,| </, 1)[0] as string);
    entries.push({ phrase, targets, isHint: at > start + targets.length });
  }
  return entries;
}

function stemsOf(phrase: string): string {
  return phrase.split(" ").map(stemOf).join(" ");
}
