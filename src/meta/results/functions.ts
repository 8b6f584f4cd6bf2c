// The JMESPath functions that meet numbers, or that can go through a large array without holding it.

import { digitsOf, FORMATTED, isEqual, notANumber, orderFor, type SortKey } from "./compare.ts";
import { calculate, normalised } from "./decimal.ts";
import {
  collected,
  countOf,
  decoded,
  indexed,
  itemsOf,
  kindOf,
  membersOf,
  numberFrom,
  opened,
  reordered,
  type Value,
  written,
} from "./values.ts";

/** `key` evaluates the argument that is an `&expression` on an item. */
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
  reverse: onArray((array) => {
    const list = indexed(array);
    return reordered(list, placesIn(list.length).reverse());
  }),
  map: ([, array = null], key) => (kindOf(array) === "array" ? collected(mapped(itemsOf(array), key)) : undefined),
  group_by: onArray(grouped),
  length: ([value]) => {
    if (kindOf(value) === "array") return countOf(value);
    if (typeof value !== "string" && kindOf(value) !== "object") return undefined;
    if (typeof value !== "string") return new Set(mapped(membersOf(value), ([name]) => name)).size;
    let count = 0;
    for (const _ of value) count++;
    return count;
  },
  contains: ([subject, wanted = null]) => {
    if (typeof subject === "string" && kindOf(wanted) === "number") return subject.includes(operand(wanted));
    if (kindOf(subject) !== "array") return undefined;
    for (const item of itemsOf(subject)) if (isEqual(item, wanted)) return true;
    return false;
  },
  to_number: ([value]) => {
    if (typeof value === "string" && FORMATTED.test(value)) throw notANumber(value);
    // As null, these would drop out of a sum or a maximum unnoticed.
    if (value === "NaN" || value === "Infinity" || value === "-Infinity") return value;
    const digits = digitsOf(typeof value === "string" ? value.trim().replace(/^\+/, "") : value);
    return digits === undefined ? null : numberFrom(normalised(digits));
  },
  to_string: ([value]) => (typeof value === "string" ? value : [...written(value)].join("")),
  to_array: ([value]) => (kindOf(value) === "array" ? value : [value]),
  not_null: (values) => values.find((value) => value !== null) ?? null,
  type: ([value]) => kindOf(value),
  keys: onMembers(([name]) => name),
  values: onMembers(([, member]) => member),
  items: onMembers((pair) => pair),
  from_items: onArray((array) => {
    const pairs = Array.from(itemsOf(array), opened);
    const isPair = (pair: Value): boolean => Array.isArray(pair) && pair.length === 2 && typeof pair[0] === "string";
    return pairs.every(isPair) ? Object.fromEntries(pairs as [string, Value][]) : undefined;
  }),
  join: ([glue, array = null]) => {
    const items = Array.from(itemsOf(array), decoded);
    const other = items.find((item) => typeof item !== "string");
    if (other === undefined)
      return typeof glue === "string" && kindOf(array) === "array" ? items.join(glue) : undefined;
    throw new Error(`join() takes strings, and was given a value of type ${kindOf(other)}. Use to_string(x)`);
  },
};

function onArray(implementation: (array: Value, key: (item: Value) => Value) => Value | undefined): Implementation {
  return ([array], key) => (kindOf(array) === "array" ? implementation(array, key) : undefined);
}

function onMembers(pick: (member: [string, Value]) => Value): Implementation {
  return ([object]) => (kindOf(object) === "object" ? collected(mapped(membersOf(object), pick)) : undefined);
}

function* mapped<Item>(items: Iterable<Item>, change: (item: Item) => Value): Generator<Value> {
  for (const item of items) yield change(item);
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
  function* keyed(): Generator<[Value, Value]> {
    for (const item of itemsOf(array)) {
      const value = key(item);
      if (value !== null) yield [value, item];
    }
  }
  const { keyOf, compare } = orderFor(mapped(keyed(), ([value]) => value));
  let best: { key: SortKey; item: Value } | undefined;
  for (const [value, item] of keyed()) {
    const each = keyOf(value);
    if (!best || sign * compare(each, best.key) > 0) best = { key: each, item };
  }
  return best ? best.item : null;
}

function sorted(array: Value, key: (item: Value) => Value): Value {
  const list = indexed(array);
  // The keys are worked out twice, as they take much less memory once it is known how they are ordered.
  const { keyOf, compare } = orderFor(mapped(itemsOf(list), key));
  // In a plain array, numbers would be copied whole or boxed one by one. This one takes no memory until it is written to.
  const numbers = new Float64Array(list.length);
  let texts: (string | undefined)[] | undefined;
  let at = 0;
  for (const item of itemsOf(list)) {
    const each = keyOf(key(item));
    if (typeof each === "number") numbers[at++] = each;
    else {
      texts ??= new Array(list.length);
      texts[at++] = each;
    }
  }
  const keyAt = (place: number): SortKey => texts?.[place] ?? (numbers[place] as number);
  return reordered(
    list,
    inOrder(list.length, (a, b) => compare(keyAt(a), keyAt(b))),
  );
}

function grouped(array: Value, key: (item: Value) => Value): Value {
  const list = indexed(array);
  const groups = new Map<string, number[]>();
  let at = 0;
  for (const item of itemsOf(list)) {
    const name = decoded(key(item));
    if (typeof name !== "string") {
      throw new Error(`group_by() takes strings, and was given a value of type ${kindOf(name)}. Use &to_string(x)`);
    }
    if (!groups.has(name)) groups.set(name, []);
    groups.get(name)?.push(at++);
  }
  return Object.fromEntries(Array.from(groups, ([name, places]) => [name, reordered(list, Uint32Array.from(places))]));
}

/** The places up to `length`, by a quicksort that keeps ties in order. The built-in sort would take eight times the memory. */
function inOrder(length: number, compare: (a: number, b: number) => number): Uint32Array {
  const places = placesIn(length);
  const swap = (a: number, b: number): void => {
    const held = places[a] as number;
    places[a] = places[b] as number;
    places[b] = held;
  };
  const sort = (start: number, end: number): void => {
    if (end - start < 2) return;
    // With a random pivot, no order of the items is a slow or deep one.
    swap(start, start + Math.floor(Math.random() * (end - start)));
    const pivot = places[start] as number;
    let middle = start;
    for (let at = start + 1; at < end; at++) {
      const place = places[at] as number;
      if ((compare(place, pivot) || place - pivot) < 0) swap(++middle, at);
    }
    swap(start, middle);
    sort(start, middle);
    sort(middle + 1, end);
  };
  sort(0, length);
  return places;
}

function placesIn(length: number): Uint32Array {
  const places = new Uint32Array(length);
  for (let at = 0; at < length; at++) places[at] = at;
  return places;
}
