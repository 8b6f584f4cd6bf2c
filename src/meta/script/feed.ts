// A large result enters the sandbox in pieces, so that only the script's own objects take memory, and no text beside them.

import type { Json } from "../../wire/json.ts";
import { piecesOf } from "../results/pieces.ts";
import { marked } from "./numbers.ts";

const PIECE_BYTES = 32 * 1024;
/** Below this many levels, a value is given whole, since the sandbox's stack is small. */
const MAX_DEPTH = 20;

/**
 * A value is `=` and its JSON. A large one is its first character, its parts, and `.` to end it. A part is `+` and the
 * JSON of some of its contents, or `:` and a key, after which comes that member's value.
 */
export function* fed(json: Json, depth = 0): Generator<string> {
  const { kind } = json;
  if (json.size <= PIECE_BYTES || depth === MAX_DEPTH || kind === "number") return yield `=${marked(json.text)}`;
  if (kind === "string") {
    yield '"';
    for (const piece of piecesOf(json)) yield `+${JSON.stringify(piece)}`;
    return yield ".";
  }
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
      yield* fed(member, depth + 1);
      continue;
    }
    batch += kind === "array" ? `,${member.text}` : `,${JSON.stringify(key)}:${member.text}`;
    if (batch.length > PIECE_BYTES) yield* flush();
  }
  yield* flush();
  yield ".";
}

function* numbered(array: Json): Generator<[number, Json]> {
  let at = 0;
  for (const item of array.eachItem()) yield [at++, item];
}

/** Runs inside the sandbox. It returns the function that puts the next value together. */
export const ASSEMBLER = `(function ({ parseMarked: parse }, next) {
  const { defineProperty, entries } = Object;
  // An assignment would take "__proto__" for the prototype.
  const put = (object, key, value) => defineProperty(object, key, { value, writable: true, enumerable: true, configurable: true });
  return function assemble() {
    const first = next();
    if (first[0] === "=") return parse(first.slice(1));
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
