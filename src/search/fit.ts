import { type Action, actionOfQuery, actionOfTool, actionOfVerb } from "./action.ts";
import { type Query, stopWords } from "./query.ts";
import type { Shelf } from "./score.ts";
import { type Alternatives, offer } from "./thesaurus.ts";
import type { ToolIndex } from "./tool-index.ts";
import { OPPOSITES } from "./vocabulary.ts";
import { FIT } from "./weights.ts";
import { splitCamelCase, stemOf, wordsOf } from "./words.ts";

/** What a query asks for, in the form in which tools are compared with it. */
interface Request {
  action?: Action;
  typed: Set<string>;
  /** Every stem that the query says or may mean, and how surely. */
  meant: Alternatives;
  /** Neighbouring stems, as `Profile.wording` would hold them. */
  pairs: string[];
  /** Verbs that undo one of the query's. */
  contrary: Set<string>;
  wantsMany: boolean;
}

interface Profile {
  name: string[];
  /** The stems of name and summary in order, each between spaces. */
  wording: string;
  action?: Action;
  givesMany: boolean;
  deprecated: boolean;
}

const PLURAL = /[^su]s$/;
const opposites = OPPOSITES.split(",").map((pair) => pair.trim().split(" "));
const profiles = new WeakMap<ToolIndex, Map<number, Profile>>();

/** Judges a tool as a whole, which counting words cannot. The result multiplies its score. */
export function fitTo(query: Query): (shelf: Shelf, position: number) => number {
  const request = requestOf(query);
  return (shelf, position) => {
    const profile = profileOf(shelf.index, position);
    const inOrder = request.pairs.filter((pair) => profile.wording.includes(pair)).length;
    const order = 1 + (FIT.wordOrder * inOrder) / Math.sqrt(request.pairs.length || 1);
    const age = profile.deprecated ? 1 - FIT.deprecated : 1;
    return nameFit(request, tellingWords(profile.name, shelf)) * actionFit(request, profile) * order * age;
  };
}

/** Prefers a name that the query accounts for, and so the plain tool to its specialised neighbours. */
function nameFit({ action = "read", meant, typed }: Request, name: string[]): number {
  let sum = 0;
  let lastNoun = 0;
  let unasked = 0;
  for (const word of name) {
    const verb = actionOfVerb(word);
    const isLikeVerb = verb === action || (verb === "create" && action === "change");
    const covered = Math.max(meant.get(stemOf(word)) ?? 0, isLikeVerb ? FIT.likeVerb : 0);
    sum += FIT.nameCovered * covered + (typed.has(word) ? FIT.nameTyped : 0);
    if (!verb) lastNoun = covered;
    if (!verb && covered === 0) unasked++;
  }
  return (1 + sum / (name.length || 1) + FIT.lastNoun * lastNoun) / (1 + FIT.perUnaskedNoun * unasked);
}

function actionFit({ action: wanted, contrary, wantsMany }: Request, { action, name, givesMany }: Profile): number {
  let fit = 1;
  if (wanted && action) {
    const same = wanted === action || (wanted === "change" && action !== "read");
    fit *= same ? 1 + FIT.sameAction : 1 - FIT.otherAction;
  }
  if (action === "read" && !wanted) fit *= 1 + FIT.readsByDefault;
  if (action === "read" && wantsMany === givesMany) fit *= 1 + FIT.sameNumber;
  if (action === "delete" && wanted !== "delete") fit *= 1 - FIT.unaskedDelete;
  return name.some((word) => contrary.has(word)) ? fit * (1 - FIT.opposite) : fit;
}

/** Leaves out the server's name, versions, and a prefix such as `browser_` that all its tools have. */
function tellingWords(name: string[], { index, words }: Shelf): string[] {
  if (name.length < 2) return name;
  const isEverywhere = (word: string): boolean =>
    index.size > 5 && index.names.every((other) => other.toLowerCase().includes(word));
  return name.filter(
    (word) => actionOfVerb(word) || !(words.get(stemOf(word)) === 1 || /^v\d$/.test(word) || isEverywhere(word)),
  );
}

function requestOf({ words, terms }: Query): Request {
  const typed = new Set(words);
  const meant: Alternatives = new Map();
  for (const { stem, weight, alternatives } of terms) {
    if (stem) offer(meant, stem, weight);
    for (const [phrase, certainty] of alternatives) {
      for (const part of phrase.split(" ")) offer(meant, part, certainty * weight);
    }
  }
  const stems = terms.flatMap((term) => term.stem ?? []);
  return {
    action: actionOfQuery(words),
    typed,
    meant,
    pairs: stems.slice(1).map((stem, at) => ` ${stems[at]} ${stem} `),
    contrary: new Set(words.flatMap(contrariesOf).filter((word) => !typed.has(word))),
    wantsMany: typed.has("all") || terms.some((term) => term.stem && PLURAL.test(term.word)),
  };
}

function contrariesOf(word: string): string[] {
  const listed = opposites.find((pair) => pair.includes(word)) ?? [];
  return [`un${word}`, `de${word}`, `dis${word}`, word.replace(/^(?:un|dis)/, ""), ...listed];
}

function profileOf(index: ToolIndex, position: number): Profile {
  const known = profiles.get(index) ?? new Map<number, Profile>();
  let profile = known.get(position);
  if (!profile) {
    const name = wordsOf(splitCamelCase(index.names[position] as string)).filter((word) => !stopWords.has(word));
    const summary = wordsOf(index.summaries[position] as string).filter((word) => !stopWords.has(word));
    profile = {
      name,
      wording: ` ${name.map(stemOf).join(" ")} . ${summary.map(stemOf).join(" ")} `,
      action: index.readOnly[position] ? "read" : actionOfTool(name, summary),
      givesMany: name.some((word) => word === "list" || word === "search" || PLURAL.test(word)),
      deprecated: summary.includes("deprecated"),
    };
    profiles.set(index, known.set(position, profile));
  }
  return profile;
}
