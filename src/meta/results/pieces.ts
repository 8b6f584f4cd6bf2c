// Large texts are handled in pieces, so that none is ever in memory as one string.

import { Json } from "../../wire/json.ts";
import { MAX_MESSAGE_BYTES } from "../../wire/lines.ts";
import { QUOTE, skipString } from "../../wire/scan.ts";
import { reportedToGc, sharedBuffer } from "../../wire/shared.ts";

const PIECE_BYTES = 64 * 1024;
const SMALL_CHARS = 1024 * 1024;
const BACKSLASH = 0x5c;

/** All calls of `compact` share it, since each empties it before it yields. */
const scratch = Buffer.allocUnsafeSlow(2 * PIECE_BYTES + 1);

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
  let used = 0;
  const taken = (): string => {
    const text = scratch.toString("utf8", 0, used);
    used = 0;
    return text;
  };
  for (let at = 0; at < bytes.length; ) {
    const byte = bytes[at] as number;
    let end = at + 1;
    if (byte === QUOTE) {
      while (bytes[end] !== QUOTE && bytes[end] !== BACKSLASH && end - at < PIECE_BYTES) end++;
      if (bytes[end++] !== QUOTE) {
        end = skipString(bytes, at);
        yield taken();
        yield* quoted(piecesOf(Json.checked(bytes, at, end)));
        at = end;
      }
    }
    if (byte > 0x20) while (at < end) scratch[used++] = bytes[at++] as number;
    at = end;
    if (used >= PIECE_BYTES) yield taken();
  }
  yield taken();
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

/** A large text is written piece by piece, into memory that threads share. */
export function bytesOf(pieces: Iterable<string>): Buffer {
  let [text, size] = ["", 0];
  let room: Buffer | undefined;
  for (const piece of batched(pieces)) {
    text += piece;
    if (!room && text.length < SMALL_CHARS) continue;
    if (size + Buffer.byteLength(text) > MAX_MESSAGE_BYTES) throw new Error("what it gives is too large");
    room ??= sharedBuffer(MAX_MESSAGE_BYTES);
    size += room.write(text, size);
    text = "";
  }
  return room ? reportedToGc(room.subarray(0, size)) : Buffer.from(text);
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
