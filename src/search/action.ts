import { ACTIONS, OPENINGS, QUESTION_WORDS, VERBS_OR_NOUNS } from "./vocabulary.ts";
import { wordSet } from "./words.ts";

/** `change` is any action but reading. */
export type Action = keyof typeof ACTIONS;

const verbs = new Map(
  Object.entries(ACTIONS).flatMap(([action, list]) => [...wordSet(list)].map((verb) => [verb, action as Action])),
);
const questionWords = wordSet(QUESTION_WORDS);
const verbsOrNouns = wordSet(VERBS_OR_NOUNS);
const opening = new RegExp(`^(?:(?:${OPENINGS.trim().split(/,\s+/).join("|")}) )+`);
const ARTICLE = /^(?:a|an|new|another)$/;
const OBJECT = /^(?:a|an|the|my|our|this|that|these|those|it|all|on|to|up|off|out|him|her|them|everyone|\d+)$/;

export function actionOfVerb(word: string): Action | undefined {
  return verbs.get(word);
}

/** What a request wants done: its first verb, where the wording leaves little doubt that it is one. */
export function actionOfQuery(all: string[]): Action | undefined {
  const words = all.join(" ").replace(opening, "").split(" ");
  const [first = "", next = ""] = words;
  if (questionWords.has(first)) return "read";
  if (first === "get" && next === "rid") return "delete";
  if (first === "set" && next === "up") return "create";
  // "Open an issue" creates one, but "open issues" lists them; "make it urgent" changes one.
  if (/^(?:open|make|start)$/.test(first) && ARTICLE.test(next)) return "create";
  if (first === "make" || first === "start") return "change";
  if (first === "open") return undefined;
  if (verbs.has(first)) return verbs.get(first);
  if (verbsOrNouns.has(first) && OBJECT.test(next)) return "change";
  for (const [at, word] of words.entries()) {
    // After an article a verb is a noun: "the last update".
    if (verbs.has(word) && !/^(?:a|an|the|my|this|that)$/.test(words[at - 1] ?? "")) return verbs.get(word);
    if (verbsOrNouns.has(word) && /^(?:a|an|the|my|this)$/.test(words[at + 1] ?? "")) return "change";
  }
  return undefined;
}

/** What a tool does, by the first verb of its name or else of its summary. */
export function actionOfTool(name: string[], summary: string[]): Action | undefined {
  const opener = summary[0] ?? "";
  const verb = [...name, opener, opener.replace(/s$/, "")].find((word) => verbs.has(word));
  if (verb) return verbs.get(verb);
  return verbsOrNouns.has(opener) ? "change" : undefined;
}
