// A large result enters the sandbox in pieces, so that only the script's own objects take memory, and no text beside them.

import type { Json } from "../../wire/json.ts";
import { piecesOf } from "../results/pieces.ts";
import { LIMITS } from "./messages.ts";
import { marked } from "./numbers.ts";

const PIECE_BYTES = 32 * 1024;
/** Below this many levels, a value is given whole, since the sandbox's stack is small. */
const MAX_DEPTH = 20;
const LONG_ARRAY_BYTES = 4 * 1024 * 1024;
const MAX_ROW_BYTES = 512 * 1024;

interface Batch {
  start: number;
  end: number;
  rows: number;
}

/** The JSON of the long arrays that the script may still read, in batches, by each array's id. */
const longArrays = new Map<number, { result: Buffer; batches: Batch[] }>();
let lastId = 0;

/**
 * A value is `=` and its JSON. A large one is its first character, its parts, and `.` to end it. A part is `+` and the
 * JSON of some of its contents, or `:` and a key, after which comes that member's value. A long array
 * is `*` and its id, with the number of rows in each batch, unless `isLazy` is false.
 */
export function* piecesForSandbox(json: Json, isLazy: boolean, depth = 0): Generator<string> {
  const { kind } = json;
  if (json.size <= PIECE_BYTES || depth === MAX_DEPTH || kind === "number") return yield `=${marked(json.text)}`;
  if (kind === "string") {
    yield '"';
    for (const piece of piecesOf(json)) yield `+${JSON.stringify(piece)}`;
    return yield ".";
  }
  const long = isLazy && kind === "array" && json.size > LONG_ARRAY_BYTES && keptInBatches(json);
  if (long) return yield `*${JSON.stringify(long)}`;
  const [opener, closer] = kind === "array" ? "[]" : "{}";
  let batch = "";
  function* flush(): Generator<string> {
    if (batch) yield `+${marked(`${opener}${batch.slice(1)}${closer}`)}`;
    batch = "";
  }
  yield `${opener}`;
  for (const [key, member] of kind === "array" ? numbered(json) : json.eachMember()) {
    if (member.size > PIECE_BYTES) {
      yield* flush();
      yield `:${JSON.stringify(key)}`;
      yield* piecesForSandbox(member, isLazy, depth + 1);
      continue;
    }
    batch += kind === "array" ? `,${member.text}` : `,${JSON.stringify(key)}:${member.text}`;
    if (batch.length > PIECE_BYTES) yield* flush();
  }
  yield* flush();
  yield ".";
}

export function loadBatch(id: number, number: number): string {
  const { result, batches } = longArrays.get(id) ?? {};
  const { start, end } = batches?.[number] ?? {};
  return marked(`[${result?.toString("utf8", start, end)}]`);
}

export function releaseBatches(id: number): void {
  longArrays.delete(id);
}

/** Undefined if a row is too large to be parsed at once, or too much is kept already. */
function keptInBatches(array: Json): [id: number, sizes: number[]] | undefined {
  const bytes = array.buffer();
  const held = new Set([bytes, ...Array.from(longArrays.values(), ({ result }) => result)]);
  if ([...held].reduce((sum, { length }) => sum + length, 0) > LIMITS.memoryBytes) return undefined;
  const batches: Batch[] = [];
  for (const { start, size } of array.eachItem()) {
    if (size > MAX_ROW_BYTES) return undefined;
    const last = batches.at(-1);
    if (!last || start - last.start > PIECE_BYTES) batches.push({ start, end: start + size, rows: 1 });
    else {
      last.end = start + size;
      last.rows++;
    }
  }
  longArrays.set(++lastId, { result: bytes, batches });
  return [lastId, batches.map(({ rows }) => rows)];
}

function* numbered(array: Json): Generator<[number, Json]> {
  let at = 0;
  for (const item of array.eachItem()) yield [at++, item];
}

/** Runs inside the sandbox. It returns the function that puts the next value together. */
export const ASSEMBLER = `(function ({ parseMarked: parse }, longArray, next) {
  const { defineProperty, entries } = Object;
  // An assignment would take "__proto__" for the prototype.
  const put = (object, key, value) => defineProperty(object, key, { value, writable: true, enumerable: true, configurable: true });
  return function assemble() {
    const first = next();
    if (first[0] === "=") return parse(first.slice(1));
    if (first[0] === "*") return longArray(...parse(first.slice(1)));
    const whole = first === "{" ? {} : [];
    for (let piece = next(); piece !== "."; piece = next()) {
      const part = parse(piece.slice(1));
      if (piece[0] === ":") put(whole, part, assemble());
      else if (first === '"') whole.push(part);
      else if (first === "[") for (const item of part) whole.push(item);
      else for (const [key, member] of entries(part)) put(whole, key, member);
    }
    return first === '"' ? whole.join("") : whole;
  };
})`;
