import { clipped } from "../../text/line.ts";
import type { Json } from "../../wire/json.ts";
import { piecesOf } from "./pieces.ts";

const SAMPLED_ITEMS = 50;
const MAX_KEYS = 40;
const COUNTED_KEYS = 1000;
const MAX_DEPTH = 6;
const EXAMPLE_CHARS = 40;

/** Writes an outline down to a depth. */
type Outline = (depth: number) => string;

/** An outline of JSON to write a `select` against: `{items: [120 × {id: 7, tags: […]}]}`, as deep as `chars` allows. */
export function shapeOf(value: Json, chars: number): string {
  const outline = outlineOf([value]);
  let best = outline(1);
  for (let depth = 2; depth <= MAX_DEPTH; depth++) {
    const deeper = outline(depth);
    if (deeper.length > chars || deeper === best) break;
    best = deeper;
  }
  return clipped(best, chars);
}

/** One outline for the values that stand at the same place in several items. They are read once, when first shown. */
function outlineOf(values: Json[]): Outline {
  const first = values.find(({ kind }) => kind !== "null");
  const alike = values.filter(({ kind }) => kind === first?.kind);
  let read: Outline | undefined;
  return (depth) => {
    if (first?.kind === "object" && depth === 0) return "{…}";
    read ??=
      first?.kind === "array" ? ofArrays(alike) : first?.kind === "object" ? ofObjects(alike) : () => example(first);
    return read(depth);
  };
}

function example(value: Json | undefined): string {
  if (!value) return "null";
  const [start = ""] = piecesOf(value);
  return value.kind === "string" ? JSON.stringify(clipped(start, EXAMPLE_CHARS)) : clipped(start, EXAMPLE_CHARS);
}

function ofArrays(arrays: Json[]): Outline {
  const items: Json[] = [];
  let count = 0;
  for (const array of arrays) {
    for (const item of array.eachItem()) {
      if (count++ < SAMPLED_ITEMS) items.push(item);
      else if (arrays.length > 1) break;
    }
  }
  const inner = outlineOf(items);
  const times = arrays.length === 1 ? `${count} × ` : "";
  return (depth) => (count === 0 ? "[]" : `[${times}${depth === 0 ? "…" : inner(depth - 1)}]`);
}

function ofObjects(objects: Json[]): Outline {
  const found = new Map<string, Json[]>();
  let uncounted = 0;
  for (const object of objects) {
    for (const [key, member] of object.eachMember()) {
      const values = found.get(key);
      if (values && values.length < objects.length) values.push(member);
      else if (!values && found.size < COUNTED_KEYS) found.set(key, [member]);
      else if (!values) uncounted++;
    }
  }
  const members = [...found].slice(0, MAX_KEYS).map(([key, values]): Outline => {
    const name = /^[a-z_]\w{0,99}$/i.test(key) ? key : JSON.stringify(clipped(key, 100));
    const inner = outlineOf(values);
    return (depth) => `${name}${values.length < objects.length ? "?" : ""}: ${inner(depth - 1)}`;
  });
  const more = found.size + uncounted - MAX_KEYS;
  // Past those that were told apart, a key is counted for each object that has it.
  if (more > 0) members.push(() => `… ${uncounted > 0 && objects.length > 1 ? "up to " : ""}${more} more keys`);
  return (depth) => `{${members.map((member) => member(depth)).join(", ")}}`;
}
