// Large texts are handled in pieces, so that none is ever in memory as one string.

import { Json } from "../../wire/json.ts";
import { QUOTE, skipSpace, skipString } from "../../wire/scan.ts";

const PIECE_BYTES = 64 * 1024;
const BACKSLASH = 0x5c;

/** The text of a JSON string, or of any other value its JSON. No piece ends inside a character. */
export function* piecesOf(json: Json): Generator<string> {
  const isString = json.kind === "string";
  const bytes = isString ? json.bytes.subarray(1, -1) : json.bytes;
  let held = "";
  for (let start = 0, end = 0; start < bytes.length; start = end) {
    end = Math.min(start + PIECE_BYTES, bytes.length);
    if (isString && end < bytes.length) end = pastEscape(bytes, start, end);
    while (((bytes[end] ?? 0) & 0xc0) === 0x80) end++;
    const raw = bytes.toString("utf8", start, end);
    const piece: string = held + (isString ? JSON.parse(`"${raw}"`) : raw);
    held = end < bytes.length && /[\ud800-\udbff]/.test(piece.slice(-1)) ? piece.slice(-1) : "";
    yield held ? piece.slice(0, -1) : piece;
  }
}

/** Moves `end` past the escape that it would cut, if any. */
function pastEscape(bytes: Buffer, start: number, end: number): number {
  let at = end - 6;
  while (at > start && bytes[at - 1] === BACKSLASH) at--;
  while (at < end) at += bytes[at] !== BACKSLASH ? 1 : bytes[at + 1] === 0x75 /* u */ ? 6 : 2;
  return at;
}

/** JSON with no space between its tokens and no needless escapes. Numbers keep their digits. */
export function* compact(json: Json): Generator<string> {
  const { bytes } = json;
  let from = 0;
  for (let at = 0; at < bytes.length; ) {
    const byte = bytes[at] as number;
    const end = byte === QUOTE ? skipString(bytes, at) : byte <= 0x20 ? skipSpace(bytes, at) : at + 1;
    let isPlain = byte > 0x20;
    for (let inner = at + 1; isPlain && inner < end; inner++) isPlain = bytes[inner] !== BACKSLASH;
    if (!isPlain || end - from > PIECE_BYTES) {
      yield bytes.toString("utf8", from, at);
      if (byte === QUOTE) yield* quoted(piecesOf(Json.checked(bytes.subarray(at, end))));
      from = byte === QUOTE || !isPlain ? end : at;
    }
    at = end;
  }
  yield bytes.toString("utf8", from);
}

/** A text as a JSON string. */
export function* quoted(pieces: Iterable<string>): Generator<string> {
  yield '"';
  for (const piece of pieces) yield JSON.stringify(piece).slice(1, -1);
  yield '"';
}

/** Joins small pieces, since each costs its reader a call. */
export function* batched(pieces: Iterable<string>): Generator<string> {
  let batch = "";
  for (const piece of pieces) {
    batch += piece;
    if (batch.length < PIECE_BYTES) continue;
    yield batch;
    batch = "";
  }
  yield batch;
}

/** `pieces` is read twice, first for the size, so that the text is in memory only once. */
export function bytesOf(pieces: () => Iterable<string>, maxBytes: number = Number.POSITIVE_INFINITY): Buffer {
  let [size, count, first] = [0, 0, ""];
  for (const piece of batched(pieces())) {
    size += Buffer.byteLength(piece);
    if (count++ === 0) first = piece;
    if (size > maxBytes) throw new Error("what it picks is too large");
  }
  if (count === 1) return Buffer.from(first);
  const bytes = Buffer.allocUnsafeSlow(size);
  let at = 0;
  for (const piece of batched(pieces())) at += bytes.write(piece, at);
  return bytes;
}

export function lengthOf(pieces: Iterable<string>): number {
  let length = 0;
  for (const piece of pieces) length += piece.length;
  return length;
}

export function isSameText(a: Iterable<string>, b: Iterable<string>): boolean {
  const others = batched(b);
  let ahead = "";
  for (const piece of batched(a)) {
    while (ahead.length < piece.length) {
      const next = others.next();
      if (next.done) return false;
      ahead += next.value;
    }
    if (ahead.slice(0, piece.length) !== piece) return false;
    ahead = ahead.slice(piece.length);
  }
  return ahead === "" && lengthOf(others) === 0;
}
