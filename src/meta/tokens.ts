import type { ToolDefinition } from "../wire/protocol.ts";

/** Where tokenizers cut before they look anything up: a word with the sign before it, digits, signs, or space. */
const PIECE = /[ -/:-@[-`{-~]?(?:[A-Z]*[a-z]+|[A-Z]+)|\d{1,3}| ?[!-/:-@[-`{-~]+|\s+/g;
const BEYOND_ASCII = /[\x80-\uffff]/g;

// Fitted to o200k_base by least squares over the tools of 25 real servers, each of which it then counts within 5%.
const PER_PIECE = 1.045;
const PER_CHARACTER = 0.007;
/** A rough figure: those servers have too little such text to fit it. */
const PER_WIDE_CHARACTER = 0.7;

/** About how many tokens a model reads in `text`. Show it with `approximately`: each model counts differently. */
export function estimateTokens(text: string): number {
  const pieces = text.match(PIECE)?.length ?? 0;
  const wide = text.match(BEYOND_ASCII)?.length ?? 0;
  return Math.round(PER_PIECE * pieces + PER_CHARACTER * (text.length - wide) + PER_WIDE_CHARACTER * wide);
}

/** What tools cost in each request. Only the parts that every host gives to the model are counted. */
export function toolTokens(tools: readonly ToolDefinition[]): number {
  return tools.reduce(
    (sum, { name, description, inputSchema }) =>
      sum + estimateTokens(JSON.stringify({ name, description, inputSchema })),
    0,
  );
}

/** An estimate with no more digits than it deserves: `~12,300`. */
export function approximately(tokens: number): string {
  return tokens === 0 ? "0" : `~${Number(tokens.toPrecision(3)).toLocaleString("en-US")}`;
}
