import { type Action, actionOfQuery, actionOfTool, actionOfVerb } from "./action.ts";
import { type Query, stopWords } from "./query.ts";
import type { ServerTools } from "./score.ts";
import { type Alternatives, addAlternative } from "./thesaurus.ts";
import type { ToolIndex } from "./tool-index.ts";
import { OPPOSITES } from "./vocabulary.ts";
import { RERANK } from "./weights.ts";
import { splitCamelCase, stemOf, wordsOf } from "./words.ts";

/** What a query asks for, in the form in which tools are compared with it. */
interface Intent {
  action?: Action;
  typed: Set<string>;
  /** Every stem that the query says or may mean, and how surely. */
  implied: Alternatives;
  /** Neighbouring stems, as `ToolTraits.wording` would hold them. */
  pairs: string[];
  /** Verbs that undo one of the query's. */
  contrary: Set<string>;
  wantsMany: boolean;
}

interface ToolTraits {
  name: string[];
  distinctive: string[];
  /** The stems of name and summary in order, each between spaces. */
  wording: string;
  action?: Action;
  givesMany: boolean;
  deprecated: boolean;
}

const PLURAL = /[^su]s$/;
const opposites = OPPOSITES.split(",").map((pair) => pair.trim().split(" "));
const traitsByIndex = new WeakMap<ToolIndex, Map<number, ToolTraits>>();

/** Judges a tool as a whole, which counting words cannot. The result multiplies its score. */
export function rerankerFor(query: Query): (server: ServerTools, position: number) => number {
  const intent = intentOf(query);
  return (server, position) => {
    const traits = traitsOf(server.index, position);
    const inOrder = intent.pairs.filter((pair) => traits.wording.includes(pair)).length;
    const order = 1 + (RERANK.wordOrder * inOrder) / Math.sqrt(intent.pairs.length || 1);
    const age = traits.deprecated ? 1 - RERANK.deprecated : 1;
    return (
      nameFactor(
        intent,
        traits.distinctive.filter((word) => !isServerWord(word, traits, server)),
      ) *
      actionFactor(intent, traits) *
      order *
      age
    );
  };
}

/** Prefers a name that the query accounts for, and so the plain tool to its specialised neighbours. */
function nameFactor({ action = "read", implied, typed }: Intent, name: string[]): number {
  let sum = 0;
  let lastNoun = 0;
  let unasked = 0;
  for (const word of name) {
    const verb = actionOfVerb(word);
    const isLikeVerb = verb === action || (verb === "create" && action === "change");
    const covered = Math.max(implied.get(stemOf(word)) ?? 0, isLikeVerb ? RERANK.likeVerb : 0);
    sum += RERANK.nameCovered * covered + (typed.has(word) ? RERANK.nameTyped : 0);
    if (!verb) lastNoun = covered;
    if (!verb && covered === 0) unasked++;
  }
  return (1 + sum / (name.length || 1) + RERANK.lastNoun * lastNoun) / (1 + RERANK.perUnaskedNoun * unasked);
}

function actionFactor(
  { action: wanted, contrary, wantsMany }: Intent,
  { action, name, givesMany }: ToolTraits,
): number {
  let factor = 1;
  if (wanted && action) {
    const same = wanted === action || (wanted === "change" && action !== "read");
    factor *= same ? 1 + RERANK.sameAction : 1 - RERANK.otherAction;
  }
  if (action === "read" && !wanted) factor *= 1 + RERANK.readsByDefault;
  if (action === "read" && wantsMany === givesMany) factor *= 1 + RERANK.sameNumber;
  if (action === "delete" && wanted !== "delete") factor *= 1 - RERANK.unaskedDelete;
  return name.some((word) => contrary.has(word)) ? factor * (1 - RERANK.opposite) : factor;
}

function isServerWord(word: string, { name }: ToolTraits, { words }: ServerTools): boolean {
  return name.length > 1 && !actionOfVerb(word) && words.get(stemOf(word)) === 1;
}

/** Leaves out versions, and a prefix such as `browser_` that all the server's tools have. */
function distinctiveWords(name: string[], index: ToolIndex): string[] {
  if (name.length < 2) return name;
  const isEverywhere = (word: string): boolean => {
    for (let at = 0; at < index.size; at++) if (!index.names.text(at).toLowerCase().includes(word)) return false;
    return index.size > 5;
  };
  return name.filter((word) => actionOfVerb(word) || !(/^v\d$/.test(word) || isEverywhere(word)));
}

function intentOf({ words, terms }: Query): Intent {
  const typed = new Set(words);
  const implied: Alternatives = new Map();
  for (const { stem, weight, alternatives } of terms) {
    if (stem) addAlternative(implied, stem, weight);
    for (const [phrase, certainty] of alternatives) {
      for (const part of phrase.split(" ")) addAlternative(implied, part, certainty * weight);
    }
  }
  const stems = terms.flatMap((term) => term.stem ?? []);
  return {
    action: actionOfQuery(words),
    typed,
    implied,
    pairs: stems.slice(1).map((stem, at) => ` ${stems[at]} ${stem} `),
    contrary: new Set(words.flatMap(contrariesOf).filter((word) => !typed.has(word))),
    wantsMany: typed.has("all") || terms.some((term) => term.stem && PLURAL.test(term.word)),
  };
}

function contrariesOf(word: string): string[] {
  const listed = opposites.find((pair) => pair.includes(word)) ?? [];
  return [`un${word}`, `de${word}`, `dis${word}`, word.replace(/^(?:un|dis)/, ""), ...listed];
}

function traitsOf(index: ToolIndex, position: number): ToolTraits {
  const known = traitsByIndex.get(index) ?? new Map<number, ToolTraits>();
  let traits = known.get(position);
  if (!traits) {
    const name = wordsOf(splitCamelCase(index.names.text(position))).filter((word) => !stopWords.has(word));
    const summary = wordsOf(index.summaries.text(position)).filter((word) => !stopWords.has(word));
    traits = {
      name,
      distinctive: distinctiveWords(name, index),
      wording: ` ${name.map(stemOf).join(" ")} . ${summary.map(stemOf).join(" ")} `,
      action: index.readOnly[position] ? "read" : actionOfTool(name, summary),
      givesMany: name.some((word) => word === "list" || word === "search" || PLURAL.test(word)),
      deprecated: summary.includes("deprecated"),
    };
    traitsByIndex.set(index, known.set(position, traits));
  }
  return traits;
}
