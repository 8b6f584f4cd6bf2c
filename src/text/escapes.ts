import { TERMINAL_CODES } from "./terminal.ts";

/** One way of escaping text: what an escape looks like, and what it stands for. A byte becomes one character. */
export interface Escaping {
  pattern: RegExp;
  decode(sequence: string): string;
}

const CONTROLS: Record<string, string> = { a: "\x07", b: "\b", e: "\x1b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" };

/** HTML's names for the characters from each code on. */
const ENTITY_RUNS: [number, string][] = [
  [9, "Tab NewLine"],
  [33, "excl quot num dollar percnt amp apos lpar rpar ast plus comma hyphen period sol"],
  [58, "colon semi lt equals gt quest commat"],
  [91, "lbrack bsol rsqb Hat lowbar grave"],
  [123, "lbrace vert rcub"],
  [160, "nbsp iexcl cent pound curren yen brvbar sect uml copy ordf laquo not shy reg macr deg plusmn sup2 sup3"],
  [180, "acute micro para middot cedil sup1 ordm raquo frac14 frac12 frac34 iquest Agrave Aacute Acirc Atilde"],
  [196, "Auml Aring AElig Ccedil Egrave Eacute Ecirc Euml Igrave Iacute Icirc Iuml ETH Ntilde Ograve Oacute"],
  [212, "Ocirc Otilde Ouml times Oslash Ugrave Uacute Ucirc Uuml Yacute THORN szlig agrave aacute acirc atilde"],
  [228, "auml aring aelig ccedil egrave eacute ecirc euml igrave iacute icirc iuml eth ntilde ograve oacute"],
  [244, "ocirc otilde ouml divide oslash ugrave uacute ucirc uuml yacute thorn yuml"],
  [8364, "euro"],
];
let entities: Map<string, number> | undefined;

export const ESCAPINGS: readonly Escaping[] = [
  // JSON, and the string and byte literals of most languages.
  {
    pattern: /\\(?:u[\da-fA-F]{4}|U[\da-fA-F]{8}|u\{[\da-fA-F]{1,6}\}|x[\da-fA-F]{2}|[0-3][0-7]{2}|.)/gs,
    decode(sequence) {
      const body = sequence.slice(1);
      if (body.length === 1) return CONTROLS[body] ?? body;
      const code = /^\d/.test(body) ? Number.parseInt(body, 8) : Number.parseInt(body.replace(/^.\{?/, ""), 16);
      return characterOf(code) ?? sequence;
    },
  },
  {
    pattern: /%(?:u[\da-f]{4}|[\da-f]{2})/gi,
    decode: (sequence) => String.fromCharCode(Number.parseInt(sequence.replace(/%u?/i, ""), 16)),
  },
  {
    pattern: /&(?:#\d{1,7}|#x[\da-f]{1,6}|[a-z]\w{1,7});/gi,
    decode(sequence) {
      entities ??= new Map(
        ENTITY_RUNS.flatMap(([first, names]) => names.split(" ").map((name, at) => [name, first + at])),
      );
      const code = sequence[1] === "#" ? Number(`0${sequence.slice(2, -1)}`) : entities.get(sequence.slice(1, -1));
      return characterOf(code) ?? sequence;
    },
  },
  // Quoted-printable, as in mail.
  {
    pattern: /=(?:[\dA-F]{2}|\r?\n)/g,
    decode: (sequence) => Buffer.from(sequence.slice(1), "hex").toString("latin1"),
  },
  // The bytes of one character in UTF-8.
  { pattern: /[\xc2-\xf4][\x80-\xbf]{1,3}/g, decode: (sequence) => Buffer.from(sequence, "latin1").toString() },
  // What stands for nothing: colours, the break in a long word that was wrapped, and an escape that a cut has left unfinished.
  {
    pattern: new RegExp(
      String.raw`${TERMINAL_CODES.source}|[ │]{0,40}\r?\n(?<=\S{16}[ │]{0,40}\r?\n)[ \t│]*|(?:\\{1,8}\w{0,8}|%\w?|&#?\w{0,8}|\ufffd)(?=…)`,
      "g",
    ),
    decode: () => "",
  },
];

/** The escapings in which programs print bytes: as a literal, and in a URL. */
export const BYTE_ESCAPINGS: readonly Escaping[] = ESCAPINGS.slice(0, 2);

/** Matches all text that one of the escapings could change, and all that was cut short. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: they stand for nothing
export const MAY_BE_ESCAPED: RegExp = /[\\%&…\0-\x1f\x7f-\x9f\xc2-\xf4]|=[\dA-F]{2}/;

function characterOf(code: number | undefined): string | undefined {
  return code !== undefined && code <= 0x10ffff ? String.fromCodePoint(code) : undefined;
}
