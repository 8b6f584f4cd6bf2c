import { actionOfVerb } from "./action.ts";
import { type Alternatives, addAlternative, alternativesOf, phrasesAt } from "./thesaurus.ts";
import { STOP_WORDS, VALUE_SHAPES, WEAK_WORDS } from "./vocabulary.ts";
import { CERTAINTY, WORD } from "./weights.ts";
import { splitCamelCase, stemOf, wordSet, wordsOf } from "./words.ts";

/** One word of a query. A tool scores for it once, through the word itself or its best alternative. */
export interface Term {
  word: string;
  /** Absent for a stop word, which counts only through its alternatives. */
  stem?: string;
  weight: number;
  /** How far the word itself counts, beside its alternatives. */
  certainty: number;
  alternatives: Alternatives;
}

export interface Query {
  /** Every word in order, stop words included. */
  words: string[];
  terms: Term[];
}

interface Token {
  word: string;
  isValue: boolean;
}

// A request is stated early, so a pasted document is ranked by its start.
const MAX_LENGTH = 4000;
const MAX_TERMS = 100;
const PROSE_WORDS = 13;
/** How many words may stand between a verb and its particle. */
const MAX_GAP = 3;
const PARTICLE = /^(?:along|away|back|down|off|on|out|over|up)$/;
const MAX_VALUE_LENGTH = 200;

export const stopWords = wordSet(STOP_WORDS);
const weakWords = wordSet(WEAK_WORDS);

/**
 * The words of a query, each with its weight and the other ways in which a tool might say it.
 * `isKnown` says whether any server or tool uses a stem.
 */
export function parseQuery(text: string, isKnown: (stem: string) => boolean): Query {
  const chunks = text.slice(0, MAX_LENGTH).split(/\s+/);
  const tokens = chunks.flatMap((chunk) => {
    const value = valueTokens(chunk);
    // On its own, `git.log` is as likely a guess at a name as it is a file.
    return value && chunks.length > 1 ? value : [...wordTokens(chunk, isKnown), ...(value ?? [])];
  });
  const words = tokens.map((token) => token.word);
  const onlyStopWords = words.every((word) => stopWords.has(word));
  const isProse = words.length >= PROSE_WORDS;
  const terms = tokens.map(({ word, isValue }): Term => {
    const weight = isValue ? WORD.value : 1;
    const stem = stemOf(word);
    if (stopWords.has(word) && !onlyStopWords) {
      // The "me" of "show me" does not ask who the user is.
      return { word, weight, certainty: 0, alternatives: scaled(alternativesOf(stem), word === "me" ? 0 : WORD.stop) };
    }
    const isWeak = weakWords.has(word);
    const alternatives = scaled(
      alternativesOf(stem),
      (isProse ? WORD.alternativeInProse : 1) * (isWeak ? WORD.ofWeak : 1),
    );
    return { word, stem, weight, certainty: isWeak ? WORD.weak : 1, alternatives };
  });
  addPhrases(terms);
  addCompounds(terms, isKnown);
  return { words, terms: distinct(terms).slice(0, MAX_TERMS) };
}

/** A value such as a URL or a path is replaced by the words for its kind. */
function valueTokens(chunk: string): Token[] | undefined {
  if (!/[\d#@/\\*+^×÷]|\.\w/.test(chunk)) return undefined;
  const value = chunk.slice(0, MAX_VALUE_LENGTH).replace(/^["'`(<]+|["'`)>,.;:?!]+$/g, "");
  const shape = VALUE_SHAPES.find(([pattern]) => pattern.test(value));
  return shape && wordsOf(value.replace(...shape)).map((word) => ({ word, isValue: true }));
}

/** Splits camel case, but for names such as GitHub or MySQL that are known as one word. */
function wordTokens(chunk: string, isKnown: (stem: string) => boolean): Token[] {
  const words = chunk.split(/[-_./,;:]/).flatMap((piece) => {
    const parts = wordsOf(splitCamelCase(piece));
    const whole = wordsOf(piece);
    if (parts.length === whole.length || actionOfVerb(parts[0] as string)) return parts;
    const stem = stemOf(whole[0] as string);
    return isKnown(stem) || alternativesOf(stem).size > 0 ? whole : parts;
  });
  return words.map((word) => ({ word, isValue: false }));
}

/** In a known phrase the words' own meanings count for less: the "pull" of "pull request" fetches nothing. */
function addPhrases(terms: Term[]): void {
  const stems = terms.map((term) => stemOf(term.word));
  const phrases = stems.flatMap((_, start) =>
    phrasesAt(stems, start).map((phrase) => ({ phrase, parts: terms.slice(start, start + phrase.split(" ").length) })),
  );
  phrases.push(...splitPhrases(terms, stems));
  for (const term of new Set(phrases.flatMap(({ parts }) => parts))) {
    term.alternatives = scaled(term.alternatives, WORD.inPhrase);
  }
  for (const { phrase, parts } of phrases) {
    const meaningful = parts.filter((term) => term.stem);
    const carriers = meaningful.length > 0 ? meaningful : parts.slice(0, 1);
    for (const [other, certainty] of scaled(alternativesOf(phrase), carriers.length > 1 ? WORD.ofPhrase : 1)) {
      for (const term of carriers) if (other !== term.stem) addAlternative(term.alternatives, other, certainty);
    }
  }
}

/** A verb and its particle with the object between them: "turn the alerts off". */
function splitPhrases(terms: Term[], stems: string[]): { phrase: string; parts: Term[] }[] {
  return terms.flatMap((particle, at) => {
    // Before an object of its own it is a preposition: "put a comment on the issue".
    const isPreposition = particle.word === "on" && at < terms.length - 1;
    if (!PARTICLE.test(particle.word) || isPreposition) return [];
    return terms
      .slice(Math.max(0, at - 1 - MAX_GAP), Math.max(0, at - 1))
      .map((verb) => ({ phrase: `${stemOf(verb.word)} ${stems[at]}`, parts: [verb, particle] }))
      .filter(({ phrase }) => alternativesOf(phrase).size > 0);
  });
}

/** Neighbours may be one word in a catalog: "web app" finds `webapp`. */
function addCompounds(terms: Term[], isKnown: (stem: string) => boolean): void {
  for (let at = 1; at < terms.length; at++) {
    const [left, right] = terms.slice(at - 1, at + 1) as [Term, Term];
    if (!left.stem || right.word.length < 2) continue;
    const compound = stemOf(left.word + right.word);
    if (!isKnown(compound)) continue;
    addAlternative(left.alternatives, compound, CERTAINTY.compound);
    if (right.stem) addAlternative(right.alternatives, compound, CERTAINTY.compound);
  }
}

/** Drops repeated terms, and those that can match nothing. */
function distinct(terms: Term[]): Term[] {
  const firsts = new Map<string, Term>();
  for (const term of terms) {
    const key = term.stem ?? term.word;
    const first = firsts.get(key);
    if (first?.stem) first.weight = term.weight * WORD.repeated;
    else if (!first && (term.stem || term.alternatives.size > 0)) firsts.set(key, term);
  }
  return [...firsts.values()];
}

function scaled(alternatives: ReadonlyMap<string, number>, factor: number): Alternatives {
  const result: Alternatives = new Map();
  if (factor > 0) for (const [other, certainty] of alternatives) result.set(other, certainty * factor);
  return result;
}
