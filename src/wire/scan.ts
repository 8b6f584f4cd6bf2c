// Finds where JSON values end, without building them. It accepts exactly what JSON.parse accepts, so bytes that
// pass can be relayed unread: several times faster for large results, and no number goes through a double.

export const MAX_DEPTH = 10_000;

export const QUOTE = 0x22;
export const COMMA = 0x2c;
export const OPEN_ARRAY = 0x5b;
export const OPEN_OBJECT = 0x7b;
/** In ASCII, each closing bracket comes two after its opening one. */
export const TO_CLOSER = 2;
const COLON = 0x3a;
const BACKSLASH = 0x5c;
const LETTER_U = 0x75;
const ESCAPES: Uint8Array = byteSet('"\\/bfnrt');
const HEX_DIGITS: Uint8Array = byteSet("0123456789abcdefABCDEF");
const LITERALS: readonly string[] = ["true", "false", "null"];
/** A string that runs this far is worth reading four bytes at a time. */
const LONG_RUN = 96;

/** From this size on, a message is scanned while it arrives, since one scan of it all would hold up the others. */
export const HUGE_BYTES = 10 * 1024 * 1024;
const NOTED_BYTES = 64 * 1024;
/** A scan stays this far behind what has arrived, so that it meets no half of a key or number. */
const MARGIN_BYTES = 64 * 1024;
const STEP_BYTES = 128 * 1024;

/** For each huge message, where its large values end, by where they start. */
const knownEnds = new WeakMap<Buffer, ReadonlyMap<number, number>>();

/** Checks a message in steps while it arrives, and notes where its large values end, so that none is scanned again. */
export class EarlyScan {
  /** Where the present step ends. */
  stop = 0;
  private at = 0;
  private isOver = false;
  private checkedTo = 0;
  private readonly open: number[] = [];
  private readonly ends = new Map<number, number>();

  /** Takes one step through the part that has arrived. */
  advance(bytes: Buffer): void {
    this.scanTo(bytes, Math.min(this.stop + STEP_BYTES, bytes.length - MARGIN_BYTES));
  }

  finish(message: Buffer): void {
    this.scanTo(message, message.length);
    knownEnds.set(message, this.ends);
  }

  note(start: number, end: number): void {
    if (end - start >= NOTED_BYTES) this.ends.set(start, end);
  }

  /** The end of the string, or -1 if it goes on past this step. */
  skipString(bytes: Buffer, start: number): number {
    let at = Math.max(start + 1, this.checkedTo);
    while (at < this.stop) {
      const byte = bytes[at] as number;
      if (byte === QUOTE) {
        this.note(start, at + 1);
        return at + 1;
      }
      if (byte < 0x20) throw unexpected(bytes, at);
      at = byte === BACKSLASH ? skipEscape(bytes, at + 1) : at + 1;
      if (at - start > LONG_RUN) at = skipLongString(bytes, at, this.stop);
    }
    this.checkedTo = at;
    return -1;
  }

  private scanTo(bytes: Buffer, stop: number): void {
    if (this.isOver) return;
    this.stop = stop;
    try {
      const reached = walk(bytes, skipSpace(bytes, this.at), this.open, this);
      this.isOver = reached >= 0;
      this.at = ~reached;
    } catch {
      // What has been noted holds. The reader of the whole message scans the rest, and reports any fault.
      this.isOver = true;
    }
  }
}

/** Returns the offset just past the value that starts at `start`, or throws a SyntaxError. */
export function skipValue(bytes: Buffer, start: number): number {
  return (bytes.length >= HUGE_BYTES && knownEnds.get(bytes)?.get(start)) || walk(bytes, start, []);
}

/** `open` has the starts of the open containers. An early scan that stops returns the complement of where to go on. */
function walk(bytes: Buffer, start: number, open: number[], early?: EarlyScan): number {
  let at = start;
  for (;;) {
    if (early && at >= early.stop) return ~at;
    const first = bytes[at];
    if (first === OPEN_OBJECT || first === OPEN_ARRAY) {
      const opened = at;
      at = skipSpace(bytes, at + 1);
      if (bytes[at] !== first + TO_CLOSER) {
        if (open.push(opened) > MAX_DEPTH) throw new SyntaxError(`nested deeper than ${MAX_DEPTH} levels`);
        if (first === OPEN_OBJECT) at = skipColon(bytes, skipString(bytes, at));
        continue;
      }
      at++;
    } else if (early && first === QUOTE) {
      const end = early.skipString(bytes, at);
      if (end < 0) return ~at;
      at = end;
    } else {
      at = first === QUOTE ? skipString(bytes, at) : skipScalar(bytes, at);
    }
    // A value has ended: close every container that ends with it, then step to the next value.
    for (;;) {
      if (open.length === 0) return at;
      const opened = open[open.length - 1] as number;
      const container = bytes[opened] as number;
      at = skipSpace(bytes, at);
      if (bytes[at] === COMMA) {
        at = skipSpace(bytes, at + 1);
        if (container === OPEN_OBJECT) at = skipColon(bytes, skipString(bytes, at));
        break;
      }
      if (bytes[at] !== container + TO_CLOSER) throw unexpected(bytes, at);
      open.pop();
      at++;
      early?.note(opened, at);
    }
  }
}

export function skipSpace(bytes: Buffer, start: number): number {
  let at = start;
  for (; at < bytes.length; at++) {
    const byte = bytes[at];
    if (byte !== 0x20 && byte !== 0x0a && byte !== 0x0d && byte !== 0x09) break;
  }
  return at;
}

/** From the end of a key to the start of its value. */
export function skipColon(bytes: Buffer, start: number): number {
  const at = skipSpace(bytes, start);
  if (bytes[at] !== COLON) throw unexpected(bytes, at);
  return skipSpace(bytes, at + 1);
}

export function skipString(bytes: Buffer, start: number): number {
  if (bytes[start] !== QUOTE) throw unexpected(bytes, start);
  const { length } = bytes;
  let at = start + 1;
  let longFrom = at + LONG_RUN;
  while (at < length) {
    const byte = bytes[at] as number;
    if (byte === QUOTE) return at + 1;
    if (byte < 0x20) break;
    at = byte === BACKSLASH ? skipEscape(bytes, at + 1) : at + 1;
    if (at >= longFrom) {
      at = skipLongString(bytes, at, length);
      longFrom = length + 1;
    }
  }
  throw unexpected(bytes, at);
}

export function unexpected(bytes: Buffer, at: number): SyntaxError {
  if (at >= bytes.length) return new SyntaxError("it ends too early");
  return new SyntaxError(`unexpected ${JSON.stringify(bytes.toString("utf8", at, at + 1))} at byte ${at}`);
}

/** Goes four bytes at a time, up to a quote, a control character or the last few bytes before `stop`. */
function skipLongString(bytes: Buffer, start: number, stop: number): number {
  const words = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const last = stop - 4;
  let at = start;
  while (at <= last) {
    const word = words.getInt32(at, true);
    // Subtracting sets the top bit of any byte that was smaller; the XORs turn the wanted byte into zero.
    const borrows = (word - 0x20202020) | ((word ^ 0x22222222) - 0x01010101) | ((word ^ 0x5c5c5c5c) - 0x01010101);
    const special = borrows & ~word & 0x80808080;
    if (special === 0) {
      at += 4;
      continue;
    }
    // The lowest bit that is set belongs to the first special byte.
    at += (31 - Math.clz32(special & -special)) >> 3;
    if (bytes[at] !== BACKSLASH) break;
    at = skipEscape(bytes, at + 1);
  }
  return at;
}

function skipEscape(bytes: Buffer, start: number): number {
  const letter = bytes[start] ?? 0;
  if (ESCAPES[letter]) return start + 1;
  if (letter !== LETTER_U) throw unexpected(bytes, start);
  for (let at = start + 1; at < start + 5; at++) {
    if (!HEX_DIGITS[bytes[at] ?? 0]) throw unexpected(bytes, at);
  }
  return start + 5;
}

function skipScalar(bytes: Buffer, start: number): number {
  for (const literal of LITERALS) {
    if (bytes[start] !== literal.charCodeAt(0)) continue;
    for (let index = 1; index < literal.length; index++) {
      if (bytes[start + index] !== literal.charCodeAt(index)) throw unexpected(bytes, start + index);
    }
    return start + literal.length;
  }
  let at = bytes[start] === 0x2d /* - */ ? start + 1 : start;
  at = bytes[at] === 0x30 /* 0 */ ? at + 1 : skipDigits(bytes, at);
  if (bytes[at] === 0x2e /* . */) at = skipDigits(bytes, at + 1);
  if (bytes[at] === 0x65 /* e */ || bytes[at] === 0x45 /* E */) {
    const sign = bytes[at + 1];
    at = skipDigits(bytes, sign === 0x2b || sign === 0x2d ? at + 2 : at + 1);
  }
  return at;
}

function skipDigits(bytes: Buffer, start: number): number {
  let at = start;
  while (at < bytes.length && (bytes[at] as number) >= 0x30 && (bytes[at] as number) <= 0x39) at++;
  if (at === start) throw unexpected(bytes, at);
  return at;
}

function byteSet(characters: string): Uint8Array {
  const set = new Uint8Array(256);
  for (let index = 0; index < characters.length; index++) set[characters.charCodeAt(index)] = 1;
  return set;
}
