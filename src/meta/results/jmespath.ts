// JMESPath as models write it. The library parses, and runs what is not taken over here: all that meets a number or
// looks into the result. This leans on its insides, so package.json pins its version.

import { compile, type JSONValue, TreeInterpreter, tokenize } from "@jmespath-community/jmespath";
import { messageOf } from "../../text/message.ts";
import { isRecord } from "../../text/record.ts";
import { Json } from "../../wire/json.ts";
import { isEqual, order } from "./compare.ts";
import { arithmetic, FUNCTIONS } from "./functions.ts";
import { fieldOf, fromJson, itemsOf, kindOf, membersOf, opened, rootOf, type Value } from "./values.ts";

type Node = ReturnType<typeof compile>;
interface Interpreter {
  runtime: { callFunction(name: string, args: unknown[]): Value };
  visit(node: Node, value: Value): Value;
  computeSliceParams(length: number, node: Node): { start: number; stop: number; step: number };
}

const MAX_EXPRESSION_CHARS = 4000;
/** A few characters of these can build a string of any size. */
const REFUSED_FUNCTIONS: readonly unknown[] = ["pad_left", "pad_right", "replace"];
const COMPARISONS = /^(EQ|NE|GTE?|LTE?)$/;
const OPERATORS: Record<string, string> = {
  Plus: "+",
  Minus: "-",
  Multiply: "*",
  Star: "*",
  Divide: "/",
  Modulo: "%",
  Div: "//",
};
const QUOTED = /'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|`((?:\\.|[^`\\])*)`/gs;
const FREE_ITEMS = 5_000_000;

/** How many more list items the expression being evaluated may handle. */
let budget = Number.POSITIVE_INFINITY;
/** Its literals in backticks. */
let literals: Value[] = [];

/** Throws for an expression that cannot work, or cannot mean what it seems to. */
export function check(expression: string): void {
  if (expression.length > MAX_EXPRESSION_CHARS) throw new Error(`it is longer than ${MAX_EXPRESSION_CHARS} characters`);
  checkFunctions(compile(expression));
  const types = tokenize(expression).map((token): string => token.type);
  if (types.some((type, at) => type === "QuotedIdentifier" && COMPARISONS.test(types[at - 1] ?? ""))) {
    throw new Error("double quotes name a field; put text in 'single quotes'");
  }
}

export function evaluate(data: Json, expression: string): Value {
  budget = FREE_ITEMS + data.size;
  literals = [];
  // The library would round the numbers in a literal, so it is given only each literal's place in a list.
  const indexed = expression.replace(QUOTED, (whole, json?: string) =>
    json === undefined ? whole : `\`${literals.push(fromJson(Json.parse(json.replaceAll("\\`", "`"), 0))) - 1}\``,
  );
  return TreeInterpreter.search(compile(indexed), rootOf(data) as JSONValue) as Value;
}

/** The library finds an unknown function, or a wrong number of arguments, only when it comes to the call. */
function checkFunctions(node: unknown): void {
  if (typeof node !== "object" || node === null || (isRecord(node) && node.type === "Literal")) return;
  if (isRecord(node) && node.type === "Function" && Array.isArray(node.children)) {
    if (REFUSED_FUNCTIONS.includes(node.name)) throw new Error(`${node.name}() is not offered`);
    try {
      TreeInterpreter.runtime.callFunction(
        `${node.name}`,
        node.children.map(() => null),
      );
    } catch (error) {
      if (/^(Unknown function|Invalid arity)/.test(messageOf(error))) throw error;
    }
  }
  Object.values(node).forEach(checkFunctions);
}

const prototype: Interpreter = Object.getPrototypeOf(TreeInterpreter);
const libraryVisit = prototype.visit;
prototype.visit = function (node, value): Value {
  const result = visit(this, node, value);
  if (Array.isArray(result)) budget -= result.length;
  else if (node.type === "Function" && typeof result === "string") budget -= result.length / 4;
  if (budget < 0) throw new Error("it builds far more than the result holds");
  return result;
};

function visit(interpreter: Interpreter, node: Node, value: Value): Value {
  switch (node.type) {
    case "Literal":
      return typeof node.value === "number" ? (literals[node.value] ?? null) : (node.value as Value);
    case "Field":
      return fieldOf(value, node.name);
    case "Index":
      return value instanceof Json ? itemAt(value, node.value) : libraryVisit.call(interpreter, node, value);
    case "Slice":
      return value instanceof Json ? sliceOf(interpreter, value, node) : libraryVisit.call(interpreter, node, value);
    case "Projection":
    case "FilterProjection":
    case "ValueProjection": {
      const { left, right } = node;
      const base = interpreter.visit(left.type === "Flatten" ? left.child : left, value);
      const isSlice = left.type === "IndexExpression" && left.right.type === "Slice";
      if (isSlice && typeof base === "string") return interpreter.visit(right, base);
      if (kindOf(base) !== (node.type === "ValueProjection" ? "object" : "array")) return null;
      const projected: Value[] = [];
      for (const item of left.type === "Flatten" ? flattened(base) : childrenOf(base)) {
        if (node.type === "FilterProjection" && isFalse(interpreter.visit(node.condition, item))) continue;
        const result = interpreter.visit(right, item);
        if (result !== null) projected.push(result);
      }
      return projected;
    }
    case "Comparator":
      return compared(node.name, interpreter.visit(node.left, value), interpreter.visit(node.right, value));
    case "Arithmetic":
      return arithmetic(
        `${OPERATORS[node.operator]}`,
        interpreter.visit(node.left, value),
        interpreter.visit(node.right, value),
      );
    case "Unary":
      return arithmetic(`${OPERATORS[node.operator]}`, 0, interpreter.visit(node.operand, value));
    case "Function": {
      const args = node.children.map((child) => interpreter.visit(child, value)) as [Value, ...Value[]];
      const reference = node.children[1];
      const key = (item: Value): Value => {
        if (reference?.type === "ExpressionReference") return interpreter.visit(reference.child, item);
        throw new Error(`the second argument of ${node.name}() needs an "&", as in &price`);
      };
      const result = FUNCTIONS[node.name]?.(args, key);
      return result === undefined ? interpreter.runtime.callFunction(node.name, args.map(opened)) : result;
    }
    default:
      return libraryVisit.call(interpreter, node, value);
  }
}

/** The specification orders only numbers, so that a filter by date would silently match nothing. */
function compared(name: string, left: Value, right: Value): Value {
  if (name === "EQ" || name === "NE") return isEqual(left, right) === (name === "EQ");
  const sign = order(left, right);
  if (sign === undefined) return null;
  return sign === 0 ? name.endsWith("E") : sign > 0 === name.startsWith("G");
}

function isFalse(value: Value): boolean {
  if (value === null || value === false || value === "") return true;
  return typeof value === "object" && !(value instanceof Json) && Object.keys(value).length === 0;
}

function* childrenOf(value: Value): Generator<Value> {
  if (kindOf(value) === "array") yield* itemsOf(value);
  else for (const [, member] of membersOf(value)) yield member;
}

function* flattened(array: Value): Generator<Value> {
  for (const item of itemsOf(array)) {
    if (kindOf(item) !== "array") yield item;
    else {
      for (const inner of itemsOf(item)) {
        if (--budget < 0) throw new Error("it builds far more than the result holds");
        yield inner;
      }
    }
  }
}

function countOf(array: Json): number {
  let count = 0;
  for (const _ of array.eachItem()) count++;
  return count;
}

function itemAt(array: Json, index: number): Value {
  let left = index < 0 ? countOf(array) + index : index;
  for (const item of array.eachItem()) if (left-- === 0) return fromJson(item);
  return null;
}

function sliceOf(interpreter: Interpreter, array: Json, node: Node): Value {
  if (array.kind !== "array") return null;
  const { start, stop, step } = interpreter.computeSliceParams(countOf(array), node);
  const items: Value[] = [];
  let at = 0;
  for (const item of array.eachItem()) {
    const isWithin = step > 0 ? at >= start && at < stop : at <= start && at > stop;
    if (isWithin && (at - start) % step === 0) items.push(fromJson(item));
    at++;
  }
  return step > 0 ? items : items.reverse();
}
