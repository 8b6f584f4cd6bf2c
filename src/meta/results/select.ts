import type { Present } from "../../gateway/call.ts";
import { GatewayError } from "../../gateway/error.ts";
import { isErrorResult, textResult } from "../../gateway/results.ts";
import { messageOf } from "../../wire/errors.ts";
import { exactValue } from "../../wire/exact.ts";
import { Json } from "../../wire/json.ts";
import { MAX_MESSAGE_BYTES } from "../../wire/lines.ts";
import { isRecord } from "../../wire/protocol.ts";
import { withinTime } from "../../wire/time-box.ts";
import { type Contents, contentsOf, dataOf } from "./contents.ts";
import { setAside } from "./fit.ts";
import { compile, type JSONValue, search } from "./jmespath.ts";

/** The JSON that an expression picked, or why it picked nothing. */
export type Selection = { picked: string } | { missed: string };

const MAX_EXPRESSION_CHARS = 4000;
const SELECT_MS = 5000;

/** Throws at once for a malformed expression. A result that it picks nothing from is stored, not lost. */
export function selector(expression: string, maxChars: number | undefined): Present {
  checkExpression(expression);
  return (result) => {
    if (isErrorResult(result)) return result;
    const contents = contentsOf(result);
    const selection = select(contents, expression);
    return "picked" in selection
      ? textResult(selection.picked)
      : setAside(result, contents, `The tool ran, but ${selection.missed}.`, maxChars);
  };
}

export function checkExpression(expression: string): void {
  try {
    if (expression.length > MAX_EXPRESSION_CHARS)
      throw new Error(`it is longer than ${MAX_EXPRESSION_CHARS} characters`);
    checkFunctions(compile(expression));
  } catch (error) {
    throw new GatewayError(
      `Nothing was run: "select" is not valid JMESPath (${messageOf(error)}). Example: items[?state=='open'].{id: id, title: title}`,
    );
  }
}

export function select(contents: Contents, expression: string): Selection {
  let missed: string | undefined;
  for (const source of sourcesIn(contents)) {
    try {
      const data = exactValue(source) as JSONValue;
      const { value, picked } = withinTime(SELECT_MS, () => evaluate(data, expression));
      if (!isNothing(value)) return { picked };
      missed ??= `"select" matched nothing (it gave ${picked.length < 100 ? picked : "only nulls"})`;
    } catch (error) {
      return { missed: missed ?? `"select" failed: ${messageOf(error)}` };
    }
  }
  return { missed: missed ?? 'the result is not JSON, so "select" does not apply' };
}

function evaluate(data: JSONValue, expression: string): { value: unknown; picked: string } {
  const value = search(data, expression);
  const picked = JSON.stringify(value) ?? "null";
  if (picked.length > MAX_MESSAGE_BYTES) throw new Error("what it picks is too large");
  return { value, picked };
}

/** What the expression may have been written for, likeliest first. */
function* sourcesIn(contents: Contents): Generator<Json> {
  const data = dataOf(contents);
  if (data.kind !== "string") yield data;
  const { structured, texts } = contents;
  // Structured content that only looks like a wrapper, and JSON in the text beside other content.
  if (structured && structured !== data && !structured.get("content")) yield structured;
  if (structured || texts.length > 1) yield* texts.flatMap((text) => Json.fromText(text) ?? []);
}

/** A misspelt name gives null, an empty list, or objects full of nulls. */
function isNothing(value: unknown): boolean {
  if (typeof value === "object" && value !== null) return Object.values(value).every(isNothing);
  return value === null || value === undefined || typeof value === "function";
}

/** The library finds an unknown function, or a wrong number of arguments, only when it comes to the call. */
function checkFunctions(node: unknown): void {
  if (typeof node !== "object" || node === null || (isRecord(node) && node.type === "Literal")) return;
  if (isRecord(node) && node.type === "Function" && Array.isArray(node.children)) {
    try {
      search(null, `${node.name}(${node.children.map(() => "@")})`);
    } catch (error) {
      if (/^(Unknown function|Invalid arity)/.test(messageOf(error))) throw error;
    }
  }
  Object.values(node).forEach(checkFunctions);
}
