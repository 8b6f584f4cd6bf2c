// The values that `select` works on. Arrays and objects of the result stay as `Json`, and are read only as far as the
// expression looks into them. So does any number that a double would write with other digits.

import { Json, type JsonKind } from "../../wire/json.ts";
import { compact } from "./pieces.ts";

export type Value = null | boolean | number | string | Json | Value[] | { [key: string]: Value };

/** A larger object is searched for each key, and a smaller one is read whole. */
const SEARCHED_BYTES = 16 * 1024;

const PARSED_BYTES = 512 * 1024;
/** Too many digits, a fraction that is tiny or ends in a zero, an exponent, or a negative zero. */
const RESPELT = /[\d.]{16}|0\.0{6}|(\.\d*0|\d[eE][+-]?\d+|-0)[\s,\]}]/;

const searched = new WeakMap<Json, Map<string, Value>>();
/** Filters and projections read several fields of one row before they go to the next. */
let lastRead: { object: Json; members: Map<string, Json> } | undefined;

/** A small result is parsed whole, which is quicker, unless a number in it might come out with other digits. */
export function rootOf(json: Json): Value {
  return json.size < PARSED_BYTES && !RESPELT.test(`${json.text},`) ? (json.value as Value) : fromJson(json);
}

export function fromJson(json: Json): Value {
  const { kind } = json;
  if (kind === "number") return numberFrom(json.text);
  if (kind === "string") return json.string as string;
  if (kind !== "array" && kind !== "object") return json.value as Value;
  // The library tells what is false by whether it is empty.
  return json.isEmpty ? (json.value as Value) : json;
}

/** From a number in JSON's syntax. */
export function numberFrom(text: string): number | Json {
  const number = Number(text);
  return String(number) === text ? number : Json.checked(Buffer.from(text));
}

export function kindOf(value: Value): JsonKind {
  if (value instanceof Json) return value.kind;
  return value === null ? "null" : Array.isArray(value) ? "array" : (typeof value as JsonKind);
}

export function* itemsOf(value: Value): Generator<Value> {
  if (Array.isArray(value)) yield* value;
  else if (value instanceof Json) for (const item of value.eachItem()) yield fromJson(item);
}

export function* membersOf(value: Value): Generator<[string, Value]> {
  if (value instanceof Json) for (const [key, member] of value.eachMember()) yield [key, fromJson(member)];
  else if (kindOf(value) === "object") yield* Object.entries(value as object);
}

export function fieldOf(value: Value, name: string): Value {
  if (kindOf(value) !== "object") return null;
  if (!(value instanceof Json)) {
    return Object.hasOwn(value as object, name) ? ((value as Record<string, Value>)[name] ?? null) : null;
  }
  if (value.size < SEARCHED_BYTES) {
    if (lastRead?.object !== value) lastRead = { object: value, members: new Map(value.eachMember()) };
    const member = lastRead.members.get(name);
    return member ? fromJson(member) : null;
  }
  const fields = searched.get(value) ?? new Map<string, Value>();
  if (!fields.has(name)) {
    let found: Value = null;
    for (const [key, member] of value.eachMember()) if (key === name) found = fromJson(member);
    searched.set(value, fields.set(name, found));
  }
  return fields.get(name) ?? null;
}

/** The value with its outermost level as plain data, for the library. A number may be rounded. */
export function opened(value: Value): Value {
  if (!(value instanceof Json)) return value;
  if (value.kind === "number") return Number(value.text);
  return value.kind === "array" ? [...itemsOf(value)] : Object.fromEntries(membersOf(value));
}

/** The value as JSON text, in pieces. */
export function* written(value: Value): Generator<string> {
  if (value instanceof Json) return yield* compact(value);
  if (typeof value !== "object" || value === null) return yield JSON.stringify(value) ?? "null";
  const isArray = Array.isArray(value);
  let separator = "";
  yield isArray ? "[" : "{";
  for (const [key, member] of isArray ? value.entries() : Object.entries(value)) {
    const lead = isArray ? separator : `${separator}${JSON.stringify(key)}:`;
    separator = ",";
    if (typeof member !== "object") yield lead + JSON.stringify(member ?? null);
    else {
      yield lead;
      yield* written(member);
    }
  }
  yield isArray ? "]" : "}";
}
