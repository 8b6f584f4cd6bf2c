import type { ToolDefinition } from "../../wire/protocol.ts";
import { type Query, stopWords } from "./query.ts";
import { summaryOf } from "./tool-index.ts";
import { ACTIONS } from "./vocabulary.ts";
import { WEIGHTS } from "./weights.ts";
import { listed, splitCamelCase, stemOf, wordsOf } from "./words.ts";

type Action = keyof typeof ACTIONS;

interface Profile {
  name: string[];
  stems: string[];
  /** The stems of name and summary in order, with a space on each side. */
  wording: string;
  action?: Action;
  deprecated: boolean;
}

const verbs = Object.entries(ACTIONS).map(([action, list]) => [action as Action, listed(list)] as const);
const profiles = new WeakMap<ToolDefinition, Profile>();

/** Judges a tool as a whole, which word counts cannot: the result multiplies its score. */
export function fitTo(query: Query): (tool: ToolDefinition, serverName: Set<string>) => number {
  const action = actionOf(query.words);
  const typed = new Set(query.words);
  const said = new Map<string, number>();
  for (const term of query.terms) {
    for (const [phrase, certainty] of term.alternatives) {
      if (certainty < WEIGHTS.spelling * 0.6 && phrase.includes(" ")) continue;
      for (const stem of phrase.split(" ")) said.set(stem, Math.max(said.get(stem) ?? 0, certainty * term.weight));
    }
    if (term.stem) said.set(term.stem, Math.max(said.get(term.stem) ?? 0, term.weight));
  }
  const stems = query.terms.flatMap((term) => term.stem ?? []);
  const pairs = stems.slice(1).map((stem, at) => ` ${stems[at]} ${stem} `);

  return (tool, serverName) => {
    const profile = profileOf(tool);
    let covered = 0;
    let literal = 0;
    let length = 0;
    let last = 0;
    profile.stems.forEach((stem, at) => {
      if (serverName.has(stem) && profile.stems.length > 1) return;
      const word = profile.name[at] as string;
      const isVerb = actionOf([word]);
      const share = Math.max(said.get(stem) ?? 0, isVerb && isVerb === (action ?? "read") ? 0.6 : 0);
      const size = isVerb ? WEIGHTS.verb : 1;
      length += size;
      covered += size * share;
      if (!isVerb) last = share;
      if (typed.has(word)) literal += size;
    });
    let fit = 1 + (WEIGHTS.coverage * covered + WEIGHTS.literal * literal) / (length || 1) + WEIGHTS.head * last;
    fit *=
      1 +
      (WEIGHTS.adjacent * pairs.filter((pair) => profile.wording.includes(pair)).length) / Math.sqrt(pairs.length || 1);
    if (action && profile.action) fit *= action === profile.action ? 1 + WEIGHTS.agree : 1 - WEIGHTS.clash;
    if (!action && profile.action === "read") fit *= 1 + WEIGHTS.readDefault;
    if (profile.action === "delete" && action !== "delete") fit *= 1 - WEIGHTS.destroy;
    return profile.deprecated ? fit * (1 - WEIGHTS.deprecated) : fit;
  };
}

function profileOf(tool: ToolDefinition): Profile {
  let profile = profiles.get(tool);
  if (!profile) {
    const name = wordsOf(splitCamelCase(tool.name)).filter((word) => !stopWords.has(word));
    const summary = wordsOf(summaryOf(tool)).filter((word) => !stopWords.has(word));
    const stems = name.map(stemOf);
    profile = {
      name,
      stems,
      wording: ` ${stems.join(" ")} . ${summary.map(stemOf).join(" ")} `,
      action: tool.annotations?.readOnlyHint === true ? "read" : actionOf(name),
      deprecated: summary.includes("deprecated"),
    };
    profiles.set(tool, profile);
  }
  return profile;
}

function actionOf(words: string[]): Action | undefined {
  for (const word of words) {
    for (const [action, list] of verbs) if (list.has(word)) return action;
  }
  return undefined;
}
