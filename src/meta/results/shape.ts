import { clipped } from "../../text/line.ts";
import { isRecord } from "../../text/record.ts";

const SAMPLED_ITEMS = 50;
const MAX_KEYS = 40;
const MAX_DEPTH = 6;
const EXAMPLE_CHARS = 40;

/** An outline of JSON to write a `select` against: `{items: [120 × {id: 7, tags: […]}]}`, as deep as `chars` allows. */
export function shapeOf(value: unknown, chars: number): string {
  let best = outline([value], 1);
  for (let depth = 2; depth <= MAX_DEPTH; depth++) {
    const deeper = outline([value], depth);
    if (deeper.length > chars || deeper === best) break;
    best = deeper;
  }
  return clipped(best, chars);
}

/** One outline for the values that stand at the same place in several items, with the first as the example. */
function outline(values: unknown[], depth: number): string {
  const first = values.find((value) => value !== null) ?? null;
  if (Array.isArray(first)) {
    const arrays = values.filter(Array.isArray);
    const items = arrays.flatMap((array) => array.slice(0, SAMPLED_ITEMS)).slice(0, SAMPLED_ITEMS);
    if (items.length === 0) return "[]";
    return `[${arrays.length === 1 ? `${first.length} × ` : ""}${depth === 0 ? "…" : outline(items, depth - 1)}]`;
  }
  if (!isRecord(first)) return JSON.stringify(typeof first === "string" ? clipped(first, EXAMPLE_CHARS) : first);
  if (depth === 0) return "{…}";
  const objects = values.filter(isRecord);
  const keys = [...new Set(objects.flatMap(Object.keys))];
  const members = keys.slice(0, MAX_KEYS).map((key) => {
    const found = objects.filter((object) => Object.hasOwn(object, key)).map((object) => object[key]);
    const name = /^[a-z_]\w{0,99}$/i.test(key) ? key : JSON.stringify(clipped(key, 100));
    return `${name}${found.length < objects.length ? "?" : ""}: ${outline(found, depth - 1)}`;
  });
  if (keys.length > MAX_KEYS) members.push(`… ${keys.length - MAX_KEYS} more keys`);
  return `{${members.join(", ")}}`;
}
