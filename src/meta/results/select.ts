import { GatewayError } from "../../gateway/error.ts";
import { isErrorResult, textResult } from "../../gateway/results.ts";
import { messageOf } from "../../text/message.ts";
import { withinTime } from "../../time/time-box.ts";
import { exactValue } from "../../wire/exact.ts";
import { Json } from "../../wire/json.ts";
import { MAX_MESSAGE_BYTES } from "../../wire/lines.ts";
import { type Contents, contentsOf, dataOf } from "./contents.ts";
import { type Storage, setAside } from "./fit.ts";
import { check, evaluate } from "./jmespath.ts";

/** The JSON that an expression picked, or why it picked nothing. */
export type Selection = { picked: string } | { missed: string };

const SELECT_MS = 3000;

/** Throws at once for a malformed expression. A result that it picks nothing from is stored, not lost. */
export function selector(expression: string, storage: Storage): (result: Json) => Json | Promise<Json> {
  checkExpression(expression);
  return (result) => {
    if (isErrorResult(result)) return result;
    const contents = contentsOf(result);
    const selection = select(contents, expression);
    return "picked" in selection
      ? textResult(selection.picked)
      : setAside(result, contents, `The tool ran, but ${selection.missed}.`, storage);
  };
}

export function checkExpression(expression: string): void {
  try {
    check(expression);
  } catch (error) {
    throw new GatewayError(
      `Nothing was run: "select" is not valid JMESPath (${messageOf(error)}). Example: items[?state=='open'].{id: id, title: title}`,
    );
  }
}

export function select(contents: Contents, expression: string): Selection {
  let missed: string | undefined;
  for (const source of sourcesIn(contents)) {
    const data = exactValue(source);
    try {
      const selection = withinTime(SELECT_MS, () => selectionOf(evaluate(data, source.size, expression)));
      if ("picked" in selection) return selection;
      missed ??= selection.missed;
    } catch (error) {
      return { missed: missed ?? `"select" failed: ${messageOf(error)}` };
    }
  }
  return { missed: missed ?? 'the result is not JSON, so "select" does not apply' };
}

function selectionOf(value: unknown): Selection {
  const picked = JSON.stringify(value) ?? "null";
  if (picked.length > MAX_MESSAGE_BYTES) throw new Error("what it picks is too large");
  return isNothing(value)
    ? { missed: `"select" matched nothing (it gave ${picked.length < 100 ? picked : "only nulls"})` }
    : { picked };
}

/** What the expression may have been written for, likeliest first. */
function* sourcesIn(contents: Contents): Generator<Json> {
  const data = dataOf(contents);
  if (data.kind !== "string") yield data;
  const { structured, texts } = contents;
  // Structured content that only looks like a wrapper.
  if (structured && structured !== data && !structured.get("content")) yield structured;
  // JSON beside other content. Of several such blocks, one alone would be a wrong answer.
  const blocks = structured || texts.length > 1 ? texts.filter((text) => /^\s*[[{]/.test(text)) : [];
  const only = blocks.length === 1 && Json.fromText(blocks[0] ?? "");
  if (only) yield only;
}

/** A misspelt name gives null, an empty list, or objects full of nulls. */
function isNothing(value: unknown): boolean {
  if (typeof value === "object" && value !== null) return Object.values(value).every(isNothing);
  return value === null || value === undefined || typeof value === "function";
}
