import { actionOfVerb } from "./action.ts";
import { stopWords } from "./query.ts";
import { splitCamelCase, stemOf, wordsOf } from "./words.ts";

/** What a server's tools are about: the nouns of their names, the most used first. */
export function subjectsOf(server: string, names: readonly string[]): string[] {
  const own = new Set(wordsOf(server));
  const subjects = new Map<string, { word: string; count: number }>();
  for (const word of names.flatMap((name) => [...new Set(wordsOf(splitCamelCase(name)))])) {
    if (own.has(word) || stopWords.has(word) || actionOfVerb(word) || /^(?:v?\d+|.|ids?)$/.test(word)) continue;
    const subject = subjects.get(stemOf(word)) ?? { word, count: 0 };
    subject.count++;
    subjects.set(stemOf(word), subject);
  }
  return [...subjects.values()].sort((left, right) => right.count - left.count).map(({ word }) => word);
}
