import { isRecord } from "../../text/record.ts";
import { type JsonObject, jsonText } from "../omc/json.ts";

/** The fields that make two items of a list the same item. Other lists compare whole values. */
const IDENTITY: ReadonlyMap<string, readonly string[]> = new Map([
  ["customNotes", ["category", "content"]],
  ["userDirectives", ["directive"]],
  ["hotPaths", ["path"]],
  ["languages", ["name"]],
  ["frameworks", ["name"]],
]);

/** Objects merge at every depth and lists are united. For anything else `incoming` wins. */
export function mergeMemory(stored: JsonObject, incoming: JsonObject): JsonObject {
  // In a Map, `__proto__` is a key like any other.
  const merged = new Map(Object.entries(stored));
  for (const [key, value] of Object.entries(incoming)) merged.set(key, mergeValue(key, merged.get(key), value));
  return Object.fromEntries(merged);
}

/**
 * Repeats a merge that was lost. A value that is neither missing nor what it was before the merge was written later,
 * and is kept.
 */
export function mergeAgain(memory: JsonObject, incoming: JsonObject, before: unknown): JsonObject {
  const merged = new Map(Object.entries(memory));
  for (const [key, value] of Object.entries(incoming)) {
    const [stored, earlier] = [merged.get(key), isRecord(before) ? before[key] : undefined];
    if (isRecord(stored) && isRecord(value)) merged.set(key, mergeAgain(stored, value, earlier));
    else if (Array.isArray(stored) && Array.isArray(value))
      merged.set(key, [...stored, ...missingFrom(key, stored, value)]);
    else if (stored === undefined || jsonText(stored) === jsonText(earlier)) merged.set(key, value);
  }
  return Object.fromEntries(merged);
}

/** Those of `items` that `list` lacks. */
export function missingFrom(key: string, list: readonly unknown[], items: readonly unknown[]): unknown[] {
  const known = new Set(list.map((item) => identityOf(key, item)));
  return items.filter((item) => !known.has(identityOf(key, item)));
}

function mergeValue(key: string, stored: unknown, incoming: unknown): unknown {
  if (isRecord(stored) && isRecord(incoming)) return mergeMemory(stored, incoming);
  return Array.isArray(stored) && Array.isArray(incoming) ? unite(key, stored, incoming) : incoming;
}

function unite(key: string, stored: readonly unknown[], incoming: readonly unknown[]): unknown[] {
  const united = [...stored];
  const places = new Map(stored.map((item, index) => [identityOf(key, item), index]));
  for (const item of incoming) {
    const identity = identityOf(key, item);
    const place = places.get(identity) ?? united.length;
    places.set(identity, place);
    united[place] = mergeValue("", united[place], item);
  }
  return united;
}

function identityOf(key: string, item: unknown): string {
  const fields = IDENTITY.get(key);
  if (!fields || !isRecord(item) || fields.some((field) => item[field] === undefined)) return jsonText(item);
  return `by ${jsonText(fields.map((field) => item[field]))}`;
}
