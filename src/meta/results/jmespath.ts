import {
  compile,
  type JSONValue,
  registerFunction,
  search,
  TreeInterpreter,
  TYPE_ARRAY,
  TYPE_ARRAY_NUMBER,
  TYPE_ARRAY_STRING,
  TYPE_EXPREF,
  tokenize,
} from "@jmespath-community/jmespath";
import { messageOf } from "../../text/message.ts";
import { isRecord } from "../../text/record.ts";

// JMESPath as models write it, on a library that needs a few corrections and a bound on what it builds.

type Visit = (typeof TreeInterpreter)["visit"];

const MAX_EXPRESSION_CHARS = 4000;
/** A few characters of these can build a string of any size. */
const REFUSED_FUNCTIONS: readonly unknown[] = ["pad_left", "pad_right", "replace"];
const COMPARISONS = /^(EQ|NE|GTE?|LTE?)$/;
const ORDERS: Record<string, (left: string | number, right: string | number) => boolean> = {
  GT: (left, right) => left > right,
  GTE: (left, right) => left >= right,
  LT: (left, right) => left < right,
  LTE: (left, right) => left <= right,
};
const FREE_ITEMS = 5_000_000;

/** How many more list items the expression being evaluated may handle. */
let budget = Number.POSITIVE_INFINITY;

/** Throws for an expression that cannot work, or cannot mean what it seems to. */
export function check(expression: string): void {
  if (expression.length > MAX_EXPRESSION_CHARS) throw new Error(`it is longer than ${MAX_EXPRESSION_CHARS} characters`);
  checkFunctions(compile(expression));
  const types = tokenize(expression).map((token): string => token.type);
  if (types.some((type, at) => type === "QuotedIdentifier" && COMPARISONS.test(types[at - 1] ?? ""))) {
    throw new Error("double quotes name a field; put text in 'single quotes'");
  }
}

/** `dataChars` is the size of the data, which sets how much the expression may build. */
export function evaluate(data: unknown, dataChars: number, expression: string): unknown {
  budget = FREE_ITEMS + dataChars;
  return search(data as JSONValue, expression);
}

/** The library finds an unknown function, or a wrong number of arguments, only when it comes to the call. */
function checkFunctions(node: unknown): void {
  if (typeof node !== "object" || node === null || (isRecord(node) && node.type === "Literal")) return;
  if (isRecord(node) && node.type === "Function" && Array.isArray(node.children)) {
    if (REFUSED_FUNCTIONS.includes(node.name)) throw new Error(`${node.name}() is not offered`);
    try {
      evaluate(null, 0, `${node.name}(${node.children.map(() => "@")})`);
    } catch (error) {
      if (/^(Unknown function|Invalid arity)/.test(messageOf(error))) throw error;
    }
  }
  Object.values(node).forEach(checkFunctions);
}

const interpreter: { visit: Visit } = Object.getPrototypeOf(TreeInterpreter);
const visit: Visit = interpreter.visit;
interpreter.visit = function (this: typeof TreeInterpreter, node, value): ReturnType<Visit> {
  const order = node.type === "Comparator" ? ORDERS[node.name] : undefined;
  if (node.type === "Comparator" && order) {
    // The specification orders only numbers, so that a filter by date would silently match nothing.
    const [left, right] = [this.visit(node.left, value), this.visit(node.right, value)];
    const comparable = (typeof left === "number" || typeof left === "string") && typeof left === typeof right;
    return comparable ? order(left, right as typeof left) : null;
  }
  const result = visit.call(this, node, value);
  if (Array.isArray(result)) budget -= result.length;
  else if (node.type === "Function" && typeof result === "string") budget -= result.length / 4;
  if (budget < 0) throw new Error("it builds far more than the result holds");
  return result;
};

// The library sorts numbers as text, and its max_by and min_by cannot compare strings. Its sort_by is right.
const OVERRIDE = { override: true };
registerFunction(
  "sort",
  ([items]) => search(items as JSONValue, "sort_by(@, &@)"),
  [{ types: [TYPE_ARRAY_STRING, TYPE_ARRAY_NUMBER] }],
  OVERRIDE,
);
for (const [name, end] of Object.entries({ min_by: 0, max_by: -1 })) {
  registerFunction(
    name,
    function (this: { callFunction(name: string, args: unknown[]): JSONValue[] }, args) {
      return this.callFunction("sort_by", args).at(end) ?? null;
    },
    [{ types: [TYPE_ARRAY] }, { types: [TYPE_EXPREF] }],
    OVERRIDE,
  );
}
