// JMESPath as models write it. The library parses, and runs what is not taken over here: all that meets a number or
// looks into the result. This leans on its insides, so package.json pins its version.

import { compile, type JSONValue, TreeInterpreter, tokenize } from "@jmespath-community/jmespath";
import { messageOf } from "../../text/message.ts";
import { isRecord } from "../../text/record.ts";
import { Json } from "../../wire/json.ts";
import { CHARS_PER_ITEM, spend, startBudget } from "./budget.ts";
import { isEqual, order } from "./compare.ts";
import { arithmetic, FUNCTIONS } from "./functions.ts";
import { List } from "./list.ts";
import {
  collected,
  countOf,
  decoded,
  fieldOf,
  fromJson,
  indexed,
  itemsOf,
  kindOf,
  membersOf,
  opened,
  reordered,
  rootOf,
  type Value,
} from "./values.ts";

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
/** To the specification these name fields, so that `paid == true` would match the rows with no `paid`. */
const BARE_LITERALS: ReadonlyMap<string, Value> = new Map([
  ["true", true],
  ["false", false],
  ["null", null],
]);
const QUOTED = /'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|`((?:\\.|[^`\\])*)`/gs;

/** The literals in backticks of the expression that is being evaluated. */
let literals: Value[] = [];
/** For each field that it has looked for, whether any object had it. */
const fieldsFound = new Map<string, boolean>();

/** Throws for an expression that cannot work, or cannot mean what it seems to. */
export function check(expression: string): void {
  if (expression.length > MAX_EXPRESSION_CHARS) throw new Error(`it is longer than ${MAX_EXPRESSION_CHARS} characters`);
  checkFunctions(compile(expression));
  const types = tokenize(expression).map((token): string => token.type);
  if (types.some((type, at) => type === "QuotedIdentifier" && COMPARISONS.test(types[at - 1] ?? ""))) {
    throw new Error("double quotes name a field; put text in 'single quotes'");
  }
}

/** `absent` is a field that the expression looked for, and that no object had. */
export function evaluate(data: Json, expression: string): { picked: Value; absent: string | undefined } {
  startBudget(data.size);
  fieldsFound.clear();
  literals = [];
  // The library would round the numbers in a literal, so it is given only each literal's place in a list.
  const numbered = expression.replace(QUOTED, (whole, json?: string) =>
    json === undefined ? whole : `\`${literals.push(fromJson(Json.parse(json.replaceAll("\\`", "`"), 0))) - 1}\``,
  );
  const picked = TreeInterpreter.search(compile(numbered), rootOf(data) as JSONValue) as Value;
  return { picked, absent: [...fieldsFound].find(([, wasFound]) => !wasFound)?.[0] };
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
  if (Array.isArray(result)) spend(result.length);
  else if (node.type === "Function" && typeof result === "string") spend(result.length / CHARS_PER_ITEM);
  return result;
};

function visit(interpreter: Interpreter, node: Node, value: Value): Value {
  switch (node.type) {
    case "Literal":
      return typeof node.value === "number" ? (literals[node.value] ?? null) : (node.value as Value);
    case "Field": {
      const field = fieldOf(value, node.name);
      if (value !== null && !fieldsFound.get(node.name)) fieldsFound.set(node.name, field !== undefined);
      return field ?? null;
    }
    case "Index":
      return kindOf(value) === "array" ? itemAt(value, node.value) : null;
    case "Slice":
      if (kindOf(value) === "array") return sliceOf(interpreter, value, node);
      return libraryVisit.call(interpreter, node, decoded(value));
    case "Projection":
    case "FilterProjection":
    case "ValueProjection": {
      const { left, right } = node;
      const base = interpreter.visit(left.type === "Flatten" ? left.child : left, value);
      const isSlice = left.type === "IndexExpression" && left.right.type === "Slice";
      if (isSlice && typeof base === "string") return interpreter.visit(right, base);
      if (kindOf(base) !== (node.type === "ValueProjection" ? "object" : "array")) return null;
      return collected(projected(interpreter, node, left.type === "Flatten" ? flattened(base) : childrenOf(base)));
    }
    case "Comparator": {
      const [left, right] = [operandOf(interpreter, node.left, value), operandOf(interpreter, node.right, value)];
      // `to_number(x) != null` is how to ask for a finite number, and any other stays a string.
      const isNotFinite = node.left.type === "Function" && node.left.name === "to_number" && typeof left === "string";
      return compared(node.name, isNotFinite && right === null ? null : left, right);
    }
    case "Arithmetic":
      return arithmetic(
        `${OPERATORS[node.operator]}`,
        interpreter.visit(node.left, value),
        interpreter.visit(node.right, value),
      );
    case "Unary":
      return arithmetic(`${OPERATORS[node.operator]}`, 0, interpreter.visit(node.operand, value));
    case "Function": {
      const args = node.children.map((child) => decoded(interpreter.visit(child, value))) as [Value, ...Value[]];
      const reference = node.children[node.name === "map" ? 0 : 1];
      const key = (item: Value): Value => {
        if (reference?.type === "ExpressionReference") return interpreter.visit(reference.child, item);
        throw new Error(`${node.name}() needs an "&" before its expression, as in &price`);
      };
      const result = FUNCTIONS[node.name]?.(args, key);
      return result === undefined ? interpreter.runtime.callFunction(node.name, args.map(opened)) : result;
    }
    default:
      return libraryVisit.call(interpreter, node, value);
  }
}

function* projected(interpreter: Interpreter, node: Node & { right: Node }, items: Iterable<Value>): Generator<Value> {
  for (const item of items) {
    if (node.type === "FilterProjection" && isFalse(interpreter.visit(node.condition, item))) continue;
    const result = interpreter.visit(node.right, item);
    if (result !== null) yield result;
  }
}

function operandOf(interpreter: Interpreter, node: Node, value: Value): Value {
  const literal = node.type === "Field" ? BARE_LITERALS.get(node.name) : undefined;
  return literal === undefined ? interpreter.visit(node, value) : literal;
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
        spend(1);
        yield inner;
      }
    }
  }
}

function itemAt(array: Value, index: number): Value {
  let left = index < 0 ? countOf(array) + index : index;
  if (Array.isArray(array)) return array[left] ?? null;
  if (array instanceof List) return left >= 0 && left < array.length ? fromJson(array.at(left)) : null;
  for (const item of (array as Json).eachItem()) if (left-- === 0) return fromJson(item);
  return null;
}

function sliceOf(interpreter: Interpreter, array: Value, node: Node): Value {
  const list = indexed(array);
  const { start, stop, step } = interpreter.computeSliceParams(list.length, node);
  const places = new Uint32Array(Math.max(0, Math.ceil((stop - start) / step)));
  return reordered(
    list,
    places.map((_, at) => start + at * step),
  );
}
