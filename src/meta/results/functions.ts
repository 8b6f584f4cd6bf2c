// The JMESPath functions that meet numbers, or that can go through a large array without holding it.

import { digitsOf, FORMATTED, isEqual, notANumber, orderFor } from "./compare.ts";
import { calculate, normalised } from "./decimal.ts";
import { itemsOf, kindOf, membersOf, numberFrom, opened, type Value, written } from "./values.ts";

/** `key` evaluates the second argument, which is an `&expression`, on an item. */
type Implementation = (args: [Value, ...Value[]], key: (item: Value) => Value) => Value | undefined;

export function arithmetic(operator: string, a: Value, b: Value): Value {
  if (operator === "+" && Number.isSafeInteger(a) && Number.isSafeInteger(b)) {
    const sum = (a as number) + (b as number);
    if (Number.isSafeInteger(sum)) return sum;
  }
  return numberFrom(calculate(operator, operand(a), operand(b)));
}

/** Each returns undefined to leave the call to the library, which also says what is wrong with an argument's type. */
export const FUNCTIONS: Record<string, Implementation> = {
  abs: ([value]) => numberFrom(normalised(operand(value).replace(/^-/, ""))),
  floor: ([value]) => arithmetic("//", value, 1),
  ceil: ([value]) => arithmetic("-", 0, arithmetic("//", value, -1)),
  sum: onArray((array) => total(array).sum),
  avg: onArray((array) => {
    const { sum, count } = total(array);
    return count === 0 ? null : arithmetic("/", sum, count);
  }),
  min: onArray((array) => extreme(array, (item) => item, -1)),
  max: onArray((array) => extreme(array, (item) => item, 1)),
  min_by: onArray((array, key) => extreme(array, key, -1)),
  max_by: onArray((array, key) => extreme(array, key, 1)),
  sort: onArray((array) => sorted(array, (item) => item)),
  sort_by: onArray(sorted),
  length: onArray((array) => {
    let count = 0;
    for (const _ of itemsOf(array)) count++;
    return count;
  }),
  contains: ([subject, wanted = null]) => {
    if (typeof subject === "string" && kindOf(wanted) === "number") return subject.includes(operand(wanted));
    if (kindOf(subject) !== "array") return undefined;
    for (const item of itemsOf(subject)) if (isEqual(item, wanted)) return true;
    return false;
  },
  to_number: ([value]) => {
    if (typeof value === "string" && FORMATTED.test(value)) throw notANumber(value);
    const digits = digitsOf(typeof value === "string" ? value.trim().replace(/^\+/, "") : value);
    return digits === undefined ? null : numberFrom(normalised(digits));
  },
  to_string: ([value]) => (typeof value === "string" ? value : [...written(value)].join("")),
  to_array: ([value]) => (kindOf(value) === "array" ? value : [value]),
  not_null: (values) => values.find((value) => value !== null) ?? null,
  type: ([value]) => kindOf(value),
  values: ([value]) => (kindOf(value) === "object" ? Array.from(membersOf(value), ([, member]) => member) : undefined),
  from_items: onArray((array) => {
    const pairs = Array.from(itemsOf(array), opened);
    const isPair = (pair: Value): boolean => Array.isArray(pair) && pair.length === 2 && typeof pair[0] === "string";
    return pairs.every(isPair) ? Object.fromEntries(pairs as [string, Value][]) : undefined;
  }),
  join: ([glue, array = null]) => {
    const items = [...itemsOf(array)];
    const other = items.find((item) => typeof item !== "string");
    if (other === undefined)
      return typeof glue === "string" && kindOf(array) === "array" ? items.join(glue) : undefined;
    throw new Error(`join() takes strings, and was given a value of type ${kindOf(other)}. Use to_string(x)`);
  },
};

function onArray(implementation: (array: Value, key: (item: Value) => Value) => Value | undefined): Implementation {
  return ([array], key) => (kindOf(array) === "array" ? implementation(array, key) : undefined);
}

function operand(value: Value): string {
  const digits = digitsOf(value);
  if (digits === undefined) throw notANumber(value);
  return digits;
}

/** Nulls are left out, as in SQL. */
function total(array: Value): { sum: Value; count: number } {
  let sum: Value = 0;
  let count = 0;
  for (const item of itemsOf(array)) {
    if (item === null) continue;
    sum = arithmetic("+", sum, item);
    count++;
  }
  return { sum, count };
}

function extreme(array: Value, key: (item: Value) => Value, sign: number): Value {
  const keys = Array.from(itemsOf(array), key);
  const compare = orderFor(keys.includes(null) ? keys.filter((each) => each !== null) : keys);
  let best = -1;
  keys.forEach((each, at) => {
    if (each !== null && (best < 0 || sign * compare(each, keys[best] ?? null) > 0)) best = at;
  });
  for (const item of itemsOf(array)) if (best-- === 0) return item;
  return null;
}

function sorted(array: Value, key: (item: Value) => Value): Value {
  const items = [...itemsOf(array)];
  const keys = items.map((item) => key(item));
  const compare = orderFor(keys);
  return keys
    .map((_, at) => at)
    .sort((a, b) => compare(keys[a] ?? null, keys[b] ?? null))
    .map((at) => items[at] ?? null);
}
