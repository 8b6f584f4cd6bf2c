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
