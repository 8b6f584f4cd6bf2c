// The values that `select` works on. Arrays and objects of the result stay as `Json`, and are read only as far as the
// expression looks into them. So does a long string, and any number that a double would write with other digits.

import { Json, type JsonKind } from "../../wire/json.ts";
import { COMMA, QUOTE, skipColon, skipSpace, skipString, skipValue } from "../../wire/scan.ts";
import { CHARS_PER_ITEM, spend } from "./budget.ts";
import { List, ListBuilder } from "./list.ts";
import { batched, bytesOf, compact } from "./pieces.ts";

export type Value = null | boolean | number | string | Json | List | Value[] | { [key: string]: Value };

/** A longer list is packed. */
const PLAIN_ITEMS = 1000;
const LONG_STRING_BYTES = 16 * 1024;
/** What is found in a larger object is remembered. */
const SEARCHED_BYTES = 16 * 1024;
const PARSED_BYTES = 512 * 1024;
/** Too many digits, a fraction that is tiny or ends in a zero, an exponent, or a negative zero. */
const RESPELT = /[\d.]{16}|0\.0{6}|(\.\d*0|\d[eE][+-]?\d+|-0)[\s,\]}]/;

const searched = new WeakMap<Json, Map<string, Value | undefined>>();

/** A small result is parsed whole, which is quicker, unless a number in it might come out with other digits. */
export function rootOf(json: Json): Value {
  return json.size < PARSED_BYTES && !RESPELT.test(`${json.text},`) ? (json.value as Value) : fromJson(json);
}

export function fromJson(json: Json): Value {
  const { kind } = json;
  if (kind === "number") return numberFrom(json.text);
  if (kind === "string") return json.size > LONG_STRING_BYTES ? json : (json.string as string);
  if (kind !== "array" && kind !== "object") return json.value as Value;
  // The library tells what is false by whether it is empty.
  return json.isEmpty ? (json.value as Value) : json;
}

/** A long string as a string. Any other value stays as it is. */
export function decoded(value: Value): Value {
  return value instanceof Json ? (value.string ?? value) : value;
}

/** The items as a list, which takes little memory however long it is. */
export function collected(items: Iterable<Value>): Value[] | List {
  const plain: Value[] = [];
  let builder: ListBuilder | undefined;
  for (const item of items) {
    spend(1);
    if (builder) pack(item, builder);
    else if (plain.push(item) > PLAIN_ITEMS) {
      builder = new ListBuilder();
      for (const each of plain.splice(0)) pack(each, builder);
    }
  }
  return builder?.finish() ?? plain;
}

function pack(value: Value, builder: ListBuilder): void {
  if (value instanceof Json && value.kind !== "number") {
    builder.refer(value);
    return;
  }
  const [text = "", more] = typeof value === "object" ? batched(written(value)) : [JSON.stringify(value)];
  const long = more === undefined ? undefined : bytesOf(written(value));
  spend((long ?? text).length / CHARS_PER_ITEM);
  if (long) builder.refer(Json.checked(long));
  else builder.write(text);
}

/** The items of an array at these places, which it may write over. */
export function reordered(list: Value[] | List, places: Uint32Array): Value {
  if (places.length === 0) return [];
  if (!(list instanceof List)) return Array.from(places, (at) => list[at] ?? null);
  const picked = list.reordered(places);
  return picked.length > PLAIN_ITEMS ? picked : [...itemsOf(picked)];
}

/** An array in a form whose items can be reached by their place. */
export function indexed(array: Value): Value[] | List {
  if (Array.isArray(array) || array instanceof List) return array;
  const builder = new ListBuilder();
  for (const item of (array as Json).eachItem()) builder.refer(item);
  const list = builder.finish();
  spend(list.length);
  return list;
}

export function countOf(array: Value): number {
  if (Array.isArray(array) || array instanceof List) return array.length;
  let count = 0;
  if (array instanceof Json) for (const _ of array.eachItem()) count++;
  return count;
}

/** From a number in JSON's syntax. */
export function numberFrom(text: string): number | Json {
  const number = Number(text);
  return String(number) === text ? number : Json.checked(Buffer.from(text));
}

export function kindOf(value: Value): JsonKind {
  if (value instanceof Json) return value.kind;
  return value === null ? "null" : Array.isArray(value) || value instanceof List ? "array" : (typeof value as JsonKind);
}

export function* itemsOf(value: Value): Generator<Value> {
  if (Array.isArray(value)) yield* value;
  else if (value instanceof Json || value instanceof List) for (const item of value.eachItem()) yield fromJson(item);
}

export function* membersOf(value: Value): Generator<[string, Value]> {
  if (value instanceof Json) for (const [key, member] of value.eachMember()) yield [key, fromJson(member)];
  else if (kindOf(value) === "object") yield* Object.entries(value as object);
}

/** Undefined if there is no such field. */
export function fieldOf(value: Value, name: string): Value | undefined {
  if (kindOf(value) !== "object") return undefined;
  if (!(value instanceof Json)) {
    return Object.hasOwn(value as object, name) ? (value as Record<string, Value>)[name] : undefined;
  }
  if (value.size < SEARCHED_BYTES) return search(value, name);
  const fields = searched.get(value) ?? new Map<string, Value | undefined>();
  if (!fields.has(name)) searched.set(value, fields.set(name, search(value, name)));
  return fields.get(name);
}

/** Compares keys as bytes, since to decode each key of each row would take most of a filter's time. The last one counts. */
function search(object: Json, name: string): Value | undefined {
  const bytes = object.buffer();
  let found: Json | undefined;
  for (let at = skipSpace(bytes, object.start + 1); bytes[at] === QUOTE; ) {
    const keyEnd = skipString(bytes, at);
    const start = skipColon(bytes, keyEnd);
    const end = skipValue(bytes, start);
    if (spells(bytes, at, keyEnd, name)) found = Json.checked(bytes, start, end);
    at = skipSpace(bytes, end);
    if (bytes[at] === COMMA) at = skipSpace(bytes, at + 1);
  }
  return found && fromJson(found);
}

/** Whether the JSON string from `start` to `end` is this text. */
function spells(bytes: Buffer, start: number, end: number, text: string): boolean {
  for (let at = start + 1; at < end - 1; at++) {
    const byte = bytes[at] as number;
    if (byte === 0x5c /* \ */ || byte >= 0x80) return Json.checked(bytes, start, end).string === text;
    if (byte !== text.charCodeAt(at - start - 1)) return false;
  }
  return end - start - 2 === text.length;
}

/** The value with its outermost level as plain data, for the library. A number may be rounded. */
export function opened(value: Value): Value {
  if (!(value instanceof Json || value instanceof List)) return value;
  const kind = kindOf(value);
  if (kind === "array") return [...itemsOf(value)];
  return kind === "object" ? Object.fromEntries(membersOf(value)) : ((value as Json).value as Value);
}

/** The value as JSON text, in pieces. */
export function* written(value: Value): Generator<string> {
  if (value instanceof Json) return yield* compact(value);
  if (typeof value !== "object" || value === null) return yield JSON.stringify(value) ?? "null";
  let separator = "";
  if (value instanceof List) {
    for (const item of value.eachItem()) {
      yield separator || "[";
      yield* compact(item);
      separator = ",";
    }
    return yield "]";
  }
  const isArray = Array.isArray(value);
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
