import { MEANINGS, SPELLINGS } from "./vocabulary.ts";
import { WEIGHTS } from "./weights.ts";
import { findStem, stemOf } from "./words.ts";

/** Stems joined by spaces, and how surely they mean what was typed, from 0 to 1. */
export type Alternatives = Map<string, number>;

/** A word or phrase of the vocabulary, and what its line says that it may stand for. */
interface Entry {
  stems: string[];
  targets: string;
  isHint: boolean;
}

const MAX_REMEMBERED_WORDS = 10_000;

const spellingsFrom = lookupIn(SPELLINGS);
const meaningsFrom = lookupIn(MEANINGS);

/** The vocabulary's phrases of several words that start at this place in a query. */
export function phrasesAt(stems: string[], start: number): string[][] {
  const first = stems[start] as string;
  return [...spellingsFrom(first), ...meaningsFrom(first)]
    .map((entry) => entry.stems)
    .filter((phrase) => phrase.length > 1 && phrase.every((stem, at) => stem === stems[start + at]));
}

/** Other ways to say a word or phrase: its spellings, their meanings, and the spellings of those. */
export function alternativesOf(phrase: string): Alternatives {
  const found: Alternatives = new Map();
  const offer = (other: string, weight: number): unknown => found.set(other, Math.max(weight, found.get(other) ?? 0));
  for (const spelling of spellingsOf(phrase)) {
    offer(spelling, WEIGHTS.spelling);
    for (const entry of entriesOf(spelling, meaningsFrom)) {
      for (const meaning of targetsOf(entry)) {
        for (const other of spellingsOf(meaning)) offer(other, entry.isHint ? WEIGHTS.hint : WEIGHTS.synonym);
      }
    }
  }
  return found;
}

function spellingsOf(phrase: string): Set<string> {
  return new Set([phrase, ...entriesOf(phrase, spellingsFrom).flatMap(targetsOf)]);
}

function entriesOf(phrase: string, lookup: (stem: string) => Entry[]): Entry[] {
  return lookup(phrase.split(" ", 1)[0] as string).filter((entry) => entry.stems.join(" ") === phrase);
}

function targetsOf(entry: Entry): string[] {
  return entry.targets.split(", ").map((target) => target.split(" ").map(stemOf).join(" "));
}

/** Finds the entries that start with a stem. Parsing all lines would cost more than a whole first search. */
function lookupIn(text: string): (stem: string) => Entry[] {
  const known = new Map<string, Entry[]>();
  return (stem) => {
    let entries = known.get(stem);
    if (!entries) {
      entries = findStem(text, stem).flatMap((at) => entryAt(text, at) ?? []);
      if (known.size >= MAX_REMEMBERED_WORDS) known.clear();
      known.set(stem, entries);
    }
    return entries;
  };
}

function entryAt(text: string, at: number): Entry | undefined {
  const start = text.lastIndexOf("\n", at) + 1;
  if (text[start] === "#" || (at > start && text[at - 2] !== "," && text[at - 2] !== "<")) return undefined;
  const end = text.indexOf("\n", at);
  const targets = text.slice(start, end).split(" < ", 1)[0] as string;
  const words = text.slice(at, end).split(/,| </, 1)[0] as string;
  return { stems: words.split(" ").map(stemOf), targets, isHint: at > start + targets.length };
}
