/** One way of writing bytes as digits. A byte is decoded to one character. */
export interface Encoding {
  /** A stretch of text that may be in it. Each is a loop over one class, which takes no stack however long it is. */
  run: RegExp;
  /** What such a stretch must also hold. */
  sign: RegExp;
  /** One digit, where a run holds other characters too. */
  digit?: RegExp;
  digitsPerCharacter: number;
  /** A run may begin with digits that belong to something else, so it is decoded from each of this many. */
  starts: number;
  decode(run: string, start: number): string;
}

/** Random characters have this, and words and names in camel case don't. */
export const UNLIKE_WORDS: RegExp = /\d|[A-Z][a-z]?[A-Z+]/;

const UTF16 = { run: /^(?=[^\0]*\0).+/gs, sign: /[ -~]\0[ -~]\0[ -~]\0/, digitsPerCharacter: 2, starts: 2 };

export const ENCODINGS: readonly Encoding[] = [
  {
    run: randomRun("[\\w+/-]"),
    sign: /[g-z]/i,
    digitsPerCharacter: 4 / 3,
    starts: 4,
    decode: (run, start) => Buffer.from(run.slice(start), "base64").toString("latin1"),
  },
  // Hex: bare, in groups, or as an array in source code. In a query, a space is a plus.
  {
    run: /[a-f]{0,4}\d[\da-fx\s+:,-]{10,}/gi,
    sign: /\d\D*\d/,
    digit: /(?!0x)[\da-f]/gi,
    digitsPerCharacter: 2,
    starts: 2,
    decode: (run, start) => Buffer.from(run.replace(/0x|[^\da-f]/gi, "").slice(start), "hex").toString("latin1"),
  },
  // A list of bytes, which Java prints with signs.
  {
    run: /-?\d{1,3}[\s+,][\d\s+,-]{12,}/g,
    sign: /\d[\s+,]+-?\d/,
    digit: /-?\d+/g,
    digitsPerCharacter: 1,
    starts: 1,
    decode: (run) => Buffer.from((run.match(/-?\d+/g) ?? []).map(Number)).toString("latin1"),
  },
  { ...UTF16, decode: (run, start) => Buffer.from(run.slice(start), "latin1").toString("utf16le") },
  { ...UTF16, decode: (run, start) => swapped(Buffer.from(run.slice(start), "latin1")).toString("utf16le") },
];

function swapped(bytes: Buffer): Buffer {
  return bytes.subarray(0, bytes.length & ~1).swap16();
}

/** Matches 12 or more of these characters, unless they are words. */
export function randomRun(character: string): RegExp {
  return new RegExp(
    `(?<!${character})(?=${character}{12})(?=${character}*?(?:${UNLIKE_WORDS.source}))${character}+`,
    "g",
  );
}
