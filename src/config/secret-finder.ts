import { randomRun, UNLIKE_WORDS } from "../text/encodings.ts";
import { MAY_BE_ESCAPED } from "../text/escapes.ts";
import { MIN_WORD, randomPartOf } from "./credentials.ts";
import { spend } from "./mask-effort.ts";
import { formsOf, MIN_ENCODED_BYTES } from "./secret-forms.ts";

export type Span = [start: number, end: number];

/** How much of a secret must stand beside a cut to be taken for one. */
const MIN_AT_CUT = 4;
const CUT = "…";
/** How much of a random token is taken for one wherever it stands, as when a line was wrapped or shortened. */
const PIECE = 12;
/** Every piece holds one of the probes that are taken from a text at each `PIECE - PROBE + 1` characters. */
const PROBE = 6;
const TOKEN_RUN: RegExp = randomRun("[\\w.~+/=-]");
const MAX_WORDS = 500_000;
/** So much text on each side of a short secret shows that decoded bytes are not random. */
const CONTEXT = 8;
/** No escape or encoding is written with these. */
const PUNCTUATION = `!"$'()*.<>?@]^\`|~`;

/** Finds secrets, and pieces of them, in a text as it stands. */
export class SecretFinder {
  private readonly forms: string[];
  private readonly tokens: string[];
  /** Every probe and piece that the tokens hold. */
  private pieces: Set<string> | undefined;
  private readonly phrase: RegExp;
  readonly shortest: number;
  readonly longest: number;

  constructor(secrets: string[]) {
    this.forms = [...new Set(secrets.flatMap(formsOf))];
    this.tokens = secrets.flatMap((secret) => randomPartOf(secret) ?? []);
    this.longest = this.forms.reduce((most, { length }) => Math.max(most, length), 0);
    this.shortest = this.forms.reduce((least, { length }) => Math.min(least, length), PIECE);
    const isUnused = (character: string): boolean => !this.forms.some((form) => form.includes(character));
    const ends = [...PUNCTUATION].filter(isUnused).join("").replace(/./g, "\\$&");
    // A space may stand between bytes in hex, or before the break in a wrapped word.
    const space = String.raw`(?: (?<![g-z] )| (?=[\s\\│]))`;
    // A loop over one class takes no stack, however long the word is.
    const inner = isUnused(" ") ? `[^${ends} ]*(?:${space}[^${ends} ]*){0,${MAX_WORDS}}` : `[^${ends}]*`;
    this.phrase = new RegExp(`(${MAY_BE_ESCAPED.source})(?<=(${inner}))${inner}`, "g");
  }

  /** Around each escape in a text, all up to the nearest characters that no way of writing a secret holds. */
  escapedPhrases(text: string): Span[] {
    return matchesOf(this.phrase, text).flatMap(({ 0: rest, 1: first = "", 2: head = "", index }): Span[] => {
      const [start, end] = [index + first.length - head.length, index + rest.length];
      return end - start >= this.shortest || rest.includes(CUT) ? [[start, end]] : [];
    });
  }

  /** What has been decoded may be random bytes, so there a short secret counts only as a word in a text. */
  spansIn(text: string, isDecoded: boolean): Span[] {
    const spans = this.tokens.length > 0 ? this.piecesIn(text) : [];
    const cuts = placesOf(CUT, text);
    spend(this.forms.length * (text.length / 64 + 6 * cuts.length));
    for (const form of this.forms) {
      const needsContext = isDecoded && form.length < MIN_ENCODED_BYTES;
      if (form.length > text.length && cuts.length === 0) continue;
      for (const at of needsContext && form.length < MIN_WORD ? [] : placesOf(form, text)) {
        if (!needsContext || isWordInText(text, at, at + form.length)) spans.push([at, at + form.length]);
      }
      if (form.length > MIN_AT_CUT) for (const cut of cuts) spans.push(...piecesAt(cut, text, form));
    }
    spend(4 * spans.length);
    return spans;
  }

  private piecesIn(text: string): Span[] {
    const spans: Span[] = [];
    for (const { 0: run, index } of matchesOf(TOKEN_RUN, text)) {
      this.pieces ??= piecesOf(this.tokens);
      for (let probe = 0; probe + PROBE <= run.length; probe += PIECE - PROBE + 1) {
        if (!this.pieces.has(run.slice(probe, probe + PROBE))) continue;
        for (let at = Math.max(0, probe + PROBE - PIECE); at <= probe && at + PIECE <= run.length; at++) {
          if (this.pieces.has(run.slice(at, at + PIECE))) spans.push([index + at, index + at + PIECE]);
        }
      }
    }
    return spans;
  }
}

function isWordInText(text: string, start: number, end: number): boolean {
  const around = text.slice(Math.max(0, start - CONTEXT), end + CONTEXT);
  return /^[\t\n\r -~]*$/.test(around) && !/[A-Za-z\d]/.test(text.charAt(start - 1) + text.charAt(end));
}

function piecesOf(tokens: string[]): Set<string> {
  const pieces = new Set<string>();
  for (const token of tokens) {
    for (let at = 0; at + PROBE <= token.length; at++) {
      const piece = token.slice(at, at + PIECE);
      pieces.add(piece.slice(0, PROBE));
      if (UNLIKE_WORDS.test(piece)) pieces.add(piece);
    }
  }
  return pieces;
}

/** The start of `form` where it runs up to the cut, and its end where it follows the cut. */
function piecesAt(cut: number, text: string, form: string): Span[] {
  const before = text.slice(Math.max(0, cut - form.length), cut);
  const after = text.slice(cut + 1, cut + 1 + form.length);
  const head = placesOf(form.slice(0, MIN_AT_CUT), before, 1).find((at) => form.startsWith(before.slice(at)));
  const tail = placesOf(form.slice(-MIN_AT_CUT), after, 1).findLast((at) =>
    form.endsWith(after.slice(0, at + MIN_AT_CUT)),
  );
  const spans: Span[] = head === undefined ? [] : [[cut - before.length + head, cut]];
  return tail === undefined ? spans : [...spans, [cut + 1, cut + 1 + tail + MIN_AT_CUT]];
}

/** For a global pattern. `matchAll` copies the pattern, which takes longer than searching a short text. */
export function matchesOf(pattern: RegExp, text: string): RegExpExecArray[] {
  const matches: RegExpExecArray[] = [];
  pattern.lastIndex = 0;
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) matches.push(match);
  return matches;
}

function placesOf(part: string, text: string, step: number = part.length): number[] {
  const places: number[] = [];
  for (let at = text.indexOf(part); at >= 0; at = text.indexOf(part, at + step)) places.push(at);
  return places;
}
