import { type Alternatives, alternativesOf, phrasesAt } from "./thesaurus.ts";
import { PAYLOAD_MARKERS, STOP_WORDS, VALUE_SHAPES } from "./vocabulary.ts";
import { WEIGHTS } from "./weights.ts";
import { listed, splitCamelCase, stemOf, wordsOf } from "./words.ts";

/** One word of a query. A tool scores for it once, through the word itself or its best alternative. */
export interface Term {
  word: string;
  /** Absent for a stop word, which counts only through its alternatives. */
  stem?: string;
  weight: number;
  alternatives: Alternatives;
}

export interface Query {
  /** Every word in order, stop words included. */
  words: string[];
  terms: Term[];
}

// A request is stated early, so a pasted document is read only this far.
const MAX_LENGTH = 4000;
const MAX_TERMS = 100;

export const stopWords = listed(STOP_WORDS);
const payloadMarkers = listed(PAYLOAD_MARKERS);

/** The words of a query, each with its weight and with the other ways in which a tool might say it. */
export function parseQuery(text: string): Query {
  const { words, values } = tokenize(text.slice(0, MAX_LENGTH));
  const stems = words.map(stemOf);
  const onlyStopWords = words.every((word) => stopWords.has(word));
  const terms = words.map((word, at): Term => {
    const stem = stems[at] as string;
    if (onlyStopWords || !stopWords.has(word)) return { word, stem, weight: 1, alternatives: alternativesOf(stem) };
    return { word, weight: 1, alternatives: scaled(alternativesOf(stem), word === "me" ? 0 : WEIGHTS.stop) };
  });
  addPhrases(terms, stems);
  addCompounds(terms);
  weigh(terms, values);
  const distinct = new Map<string, Term>();
  for (const term of terms) {
    const key = term.stem ?? term.word;
    if ((term.stem || term.alternatives.size > 0) && !distinct.has(key)) distinct.set(key, term);
  }
  return { words, terms: [...distinct.values()].slice(0, MAX_TERMS) };
}

/** Splits into words. A value such as a URL or a path gives way to the word for its kind. */
function tokenize(text: string): { words: string[]; values: Set<number> } {
  const words: string[] = [];
  const values = new Set<number>();
  const chunks = text.trim().split(/\s+/);
  for (const chunk of chunks) {
    const shape = /[\d#@/\\]|\.\w/.test(chunk) && VALUE_SHAPES.find(([pattern]) => pattern.test(bare(chunk)));
    const meant = shape ? bare(chunk).replace(shape[0], shape[1]) : chunk;
    for (const word of wordsOf(splitCamelCase(meant))) {
      if (shape) values.add(words.length);
      words.push(word);
    }
  }
  return { words, values };
}

function bare(chunk: string): string {
  return chunk.slice(0, 200).replace(/^["'`(<]+|["'`)>,.;:?!]+$/g, "");
}

/** In a known phrase the words lose their own senses: the "pull" of "pull request" fetches nothing. */
function addPhrases(terms: Term[], stems: string[]): void {
  const phrases = stems.flatMap((_, start) =>
    phrasesAt(stems, start).map((phrase) => ({ phrase, parts: terms.slice(start, start + phrase.length) })),
  );
  for (const term of new Set(phrases.flatMap(({ parts }) => parts))) {
    term.alternatives = scaled(term.alternatives, WEIGHTS.phrasePart);
  }
  for (const { phrase, parts } of phrases) {
    const meaningful = parts.filter((term) => term.stem);
    const bearers = meaningful.length > 0 ? meaningful : parts.slice(0, 1);
    for (const [other, weight] of alternativesOf(phrase.join(" "))) {
      if (other === phrase.join(" ")) continue;
      for (const term of bearers) offer(term, other, weight * (bearers.length > 1 ? WEIGHTS.phraseSpan : 1));
    }
  }
}

/** Neighbours may be one word in the catalog: "web app" finds `webapp`, and "GitHub" is split like camel case. */
function addCompounds(terms: Term[]): void {
  for (let at = 1; at < terms.length; at++) {
    const pair = terms.slice(at - 1, at + 1);
    if (!pair[0]?.stem) continue;
    const compound = stemOf(pair.map((term) => term.word).join(""));
    for (const term of pair) if (term.stem) offer(term, compound, WEIGHTS.joined);
  }
}

/** What to do comes first. Later words, and most of all those after "saying" or "titled", tend to be arguments. */
function weigh(terms: Term[], values: Set<number>): void {
  let inPayload = false;
  terms.forEach((term, at) => {
    term.weight =
      (values.has(at) ? WEIGHTS.value : inPayload ? WEIGHTS.payload : 1) / (1 + WEIGHTS.decay * Math.min(at, 12));
    inPayload ||= at > 1 && payloadMarkers.has(term.word);
  });
}

function offer(term: Term, other: string, weight: number): void {
  term.alternatives.set(other, Math.max(weight, term.alternatives.get(other) ?? 0));
}

function scaled(alternatives: Alternatives, factor: number): Alternatives {
  const result: Alternatives = new Map();
  if (factor > 0) for (const [other, weight] of alternatives) result.set(other, weight * factor);
  return result;
}
