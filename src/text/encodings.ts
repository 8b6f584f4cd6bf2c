/** One way of writing bytes as digits. A byte is decoded to one character. */
export interface Encoding {
  /** A stretch of text that may be in it. Each ends in a plain loop over one class, which takes no stack however long it is. */
  run: RegExp;
  /** What such a stretch must also hold. */
  sign: RegExp;
  /** One digit, where a run holds other characters too. */
  digit?: RegExp;
  /** A digit that also parts the words of a path or a name. */
  separator?: RegExp;
  digitsPerCharacter: number;
  /** A run may begin with digits that belong to something else, so it is decoded from each of this many. */
  starts: number;
  decode(run: string, start: number): string;
}

/** Random characters have this, and words and names in camel case don't. */
export const UNLIKE_WORDS: RegExp = /\d|[A-Z][a-z]?[A-Z+]/;

const UTF16 = { run: /^(?=[^\0]*\0).+/gs, sign: /[ -~]\0[ -~]\0[ -~]\0/, digitsPerCharacter: 2, starts: 2 };

/** An offset, up to 16 bytes, and the rest of the line, as `xxd`, `hexdump -C` and Go print them. */
const DUMP_OFFSET = "0[\\da-f]{2,6}0(?::? {1,2})";
const DUMP_LINE = new RegExp(
  `${DUMP_OFFSET}((?:[\\da-f]{2} {0,2}){0,15}[\\da-f]{2})(?= )(?:(?!${DUMP_OFFSET})[^\\n]){0,150}`,
  "g",
);

export const ENCODINGS: readonly Encoding[] = [
  {
    run: randomRun("[\\w+/-]"),
    sign: /[g-z]/i,
    separator: /[/_-]/g,
    digitsPerCharacter: 4 / 3,
    starts: 4,
    decode: (run, start) => Buffer.from(run.slice(start), "base64").toString("latin1"),
  },
  // Hex: bare, in groups, or as an array in source code. In a query, a space is a plus.
  {
    run: /(?:[a-f]{2}[\s+:-]?){0,6}[a-f]?\d[\da-fx\s+:,-]{10}[\da-fx\s+:,-]*/gi,
    sign: /\d\D*\d/,
    digit: /(?!0x)[\da-f]/gi,
    digitsPerCharacter: 2,
    starts: 2,
    decode: (run, start) => Buffer.from(run.replace(/0x|[^\da-f]/gi, "").slice(start), "hex").toString("latin1"),
  },
  // A list of bytes, which Java prints with signs.
  {
    run: /-?\d{1,3}[\s+,][\d\s+,-]{12}[\d\s+,-]*/g,
    sign: /\d[\s+,]+-?\d/,
    digit: /-?\d+/g,
    digitsPerCharacter: 1,
    starts: 1,
    decode: (run) => Buffer.from((run.match(/-?\d+/g) ?? []).map(Number)).toString("latin1"),
  },
  // A typed array, as `JSON.stringify` writes it.
  {
    run: /"0\\{0,7}": ?\d[\d\\":, ]+/g,
    sign: /"5\\*"/,
    digit: /(?<=: ?)\d+/g,
    digitsPerCharacter: 1,
    starts: 1,
    decode: (run) => Buffer.from((run.match(/(?<=: ?)\d+/g) ?? []).map(Number)).toString("latin1"),
  },
  // A hex dump. A whole line counts as one digit, since it shows its bytes as text too.
  {
    run: new RegExp(`(?:${DUMP_LINE.source}\\s{0,20}){1,100000}`, "g"),
    sign: /./,
    digit: DUMP_LINE,
    digitsPerCharacter: 1 / 16,
    starts: 1,
    decode(run) {
      const lines = Array.from(run.matchAll(DUMP_LINE), ([, hex = ""]) => hex.replaceAll(" ", "").padEnd(32, "0"));
      return Buffer.from(lines.join(""), "hex").toString("latin1");
    },
  },
  { run: /(?<![A-Z2-7])[A-Z2-7]{16}[A-Z2-7]*/g, sign: /./, digitsPerCharacter: 8 / 5, starts: 8, decode: fromBase32 },
  { ...UTF16, decode: (run, start) => Buffer.from(run.slice(start), "latin1").toString("utf16le") },
  { ...UTF16, decode: (run, start) => swapped(Buffer.from(run.slice(start), "latin1")).toString("utf16le") },
];

function fromBase32(run: string, start: number): string {
  const bytes = Buffer.alloc(Math.floor(((run.length - start) * 5) / 8));
  for (let at = start, value = 0, bits = 0, size = 0; at < run.length; at++) {
    const code = run.charCodeAt(at);
    value = (value << 5) | (code >= 65 ? code - 65 : code - 24);
    bits += 5;
    if (bits < 8) continue;
    bits -= 8;
    bytes[size++] = value >> bits;
  }
  return bytes.toString("latin1");
}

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
