import { messageOf } from "../../text/message.ts";
import type { Json } from "../../wire/json.ts";
import { type Contents, dataOf, jsonIn, startsAsContainer } from "./contents.ts";
import { evaluate } from "./jmespath.ts";
import { itemsOf, kindOf, membersOf, type Value, written } from "./values.ts";

/** What an expression picked, or why it picked nothing. */
export type Selection = { picked: Value } | { missed: string };

const SHORT_CHARS = 200;

export function select(contents: Contents, expression: string): Selection {
  let missed: string | undefined;
  for (const source of sourcesIn(contents)) {
    try {
      const { picked, absent } = evaluate(source, expression);
      const short = shortly(picked);
      if (isNothing(picked)) missed ??= `"select" matched nothing (it gave ${short ?? "only nulls"})`;
      // With a misspelt name, a sum or count is 0 and looks like an answer.
      else if (absent !== undefined && short && /\b(sum|length)\s*\(/.test(expression)) {
        missed ??= `"select" found no field ${JSON.stringify(absent)} (without it, it gave ${short})`;
      } else return { picked };
    } catch (error) {
      return { missed: missed ?? `"select" failed: ${messageOf(error)}` };
    }
  }
  return { missed: missed ?? 'the result is not JSON, so "select" does not apply' };
}

/** The value as text, if that is short. */
function shortly(value: Value): string | undefined {
  let text = "";
  for (const piece of written(value)) {
    text += piece;
    if (text.length >= SHORT_CHARS) return undefined;
  }
  return text;
}

/** What the expression may have been written for, likeliest first. */
function* sourcesIn(contents: Contents): Generator<Json> {
  const data = dataOf(contents);
  if (data && data.kind !== "string") yield data;
  const { structured, texts } = contents;
  // Structured content that only looks like a wrapper.
  if (structured && structured !== data && !structured.get("content")) yield structured;
  // JSON beside other content. Of several such blocks, one alone would be a wrong answer.
  const [block, second] = structured || texts.length > 1 ? texts.filter(startsAsContainer) : [];
  const only = block && !second && jsonIn(block);
  if (only) yield only;
}

/** A misspelt name gives null, an empty list, or objects full of nulls. */
function isNothing(value: Value): boolean {
  if (kindOf(value) !== "array" && kindOf(value) !== "object") return value === null;
  for (const item of itemsOf(value)) if (!isNothing(item)) return false;
  for (const [, member] of membersOf(value)) if (!isNothing(member)) return false;
  return true;
}
