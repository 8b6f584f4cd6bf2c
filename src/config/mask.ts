import { ENCODINGS, type Encoding } from "../text/encodings.ts";
import { ESCAPINGS, type Escaping } from "../text/escapes.ts";
import { matchesOf, SecretFinder, type Span } from "./secret-finder.ts";

/** The text, or what is left of another reading once one layer of escapes is decoded. */
interface Reading {
  text: string;
  source?: { reading: Reading; escaping: Escaping };
}

/** Enough for any four layers, and for more of the usual kinds. It bounds the work that a server can cause. */
const MAX_READINGS = 400;
/** How many encodings may lie on top of each other, each with its own layers of escapes. */
const MAX_DEPTH = 5;
/** A long text is searched in windows, which bounds the memory that its readings take. */
const WINDOW_CHARS = 64 * 1024;
/** Windows overlap by this many times the longest secret, since encoding makes it longer. */
const GROWTH = 16;
const MIN_OVERLAP = 4096;
/** Decoded bytes that are text, in UTF-8 or UTF-16. Random bytes seldom have such a stretch. */
const READABLE = /[\0\t\n\r -~]{12,}/g;
/** So much around such a stretch is taken with it, for the characters that are not ASCII. */
const READABLE_MARGIN = 96;

const finders = new WeakMap<object, { count: number; finder: SecretFinder }>();

/**
 * Replaces each secret, however it is encoded or escaped, and what a cut has left of one.
 * `secrets` may grow between calls. A function for `replacement` is given what it replaces.
 */
export function mask(
  text: string,
  secrets: ReadonlySet<string> | readonly string[],
  replacement: string | ((found: string) => string) = "***",
): string {
  // All are found before any is replaced, so that no piece of two overlapping secrets is left.
  const spans = new Search(finderOf(secrets)).inWindows(text);
  let masked = "";
  let done = 0;
  for (const [start, end] of joined(spans)) {
    masked +=
      text.slice(done, start) + (typeof replacement === "string" ? replacement : replacement(text.slice(start, end)));
    done = end;
  }
  return masked + text.slice(done);
}

export function holdsSecret(text: string, secrets: ReadonlySet<string> | readonly string[]): boolean {
  return new Search(finderOf(secrets)).inWindows(text).length > 0;
}

function finderOf(secrets: ReadonlySet<string> | readonly string[]): SecretFinder {
  const count = "size" in secrets ? secrets.size : secrets.length;
  let known = finders.get(secrets);
  if (known?.count !== count) {
    known = { count, finder: new SecretFinder([...secrets]) };
    finders.set(secrets, known);
  }
  return known.finder;
}

/** Looks for secrets in one text, and in all that it can be decoded to. */
class Search {
  /** What was found in this window. Most runs are the same in every reading, and rows repeat their phrases. */
  private readonly known = new Map<string, Span[]>();

  constructor(private readonly finder: SecretFinder) {}

  inWindows(text: string): Span[] {
    const spans: Span[] = [];
    const overlap = Math.max(MIN_OVERLAP, GROWTH * this.finder.longest);
    const step = Math.max(WINDOW_CHARS, 4 * overlap);
    for (let at = 0; this.finder.longest > 0 && (at === 0 || at + overlap < text.length); at += step) {
      const window = text.slice(at, at + step + overlap);
      this.known.clear();
      addMoved(spans, this.inReadings(window, 0), at);
    }
    return spans;
  }

  private inReadings(text: string, depth: number): Span[] {
    const spans = this.inText(text, depth);
    // A whole text has escapes of all kinds, and so hundreds of readings. Each of its phrases has few.
    for (const [start, end] of this.finder.escapedPhrases(text)) {
      const phrase = text.slice(start, end);
      const search = (reading: Reading): Span[] => inOriginal(reading, joined(this.inText(reading.text, depth)));
      addMoved(
        spans,
        this.once(`phrase ${depth}`, phrase, () => readingsOf(phrase).slice(1).flatMap(search)),
        start,
      );
    }
    return spans;
  }

  private inText(text: string, depth: number): Span[] {
    const spans = this.finder.spansIn(text, depth > 0);
    if (depth === MAX_DEPTH) return spans;
    ENCODINGS.forEach((encoding, kind) => {
      const shortest = this.finder.shortest * encoding.digitsPerCharacter;
      for (const { 0: run, index } of text.length < shortest ? [] : matchesOf(encoding.run, text)) {
        if (run.length < shortest || !encoding.sign.test(run)) continue;
        addMoved(
          spans,
          this.once(`run ${kind} ${depth}`, run, () => this.inRun(run, encoding, depth + 1)),
          index,
        );
      }
    });
    return spans;
  }

  private inRun(run: string, { starts, decode, digitsPerCharacter, digit }: Encoding, depth: number): Span[] {
    const spans: Span[] = [];
    for (let start = 0; start < starts; start++) {
      for (const [from, to] of joined(this.inBytes(decode(run, start), depth))) {
        spans.push([start + Math.floor(from * digitsPerCharacter), start + Math.ceil(to * digitsPerCharacter)]);
      }
    }
    if (!digit || spans.length === 0) return spans;
    const digits = matchesOf(digit, run);
    return spans.map(([from, to]) => {
      const last = digits[to - 1];
      return [digits[from]?.index ?? 0, last ? last.index + last[0].length : run.length];
    });
  }

  private once(kind: string, text: string, search: () => Span[]): Span[] {
    const key = `${kind} ${text}`;
    const spans = this.known.get(key) ?? search();
    this.known.set(key, spans);
    return spans;
  }

  /** Only what is text is decoded further. */
  private inBytes(bytes: string, depth: number): Span[] {
    const spans = this.finder.spansIn(bytes, true);
    // A few bytes may be text with no such stretch.
    const stretches: Span[] = /^[\0 -~]{6,11}$/.test(bytes) ? [[0, bytes.length]] : [];
    for (const { 0: stretch, index } of matchesOf(READABLE, bytes)) {
      stretches.push([Math.max(0, index - READABLE_MARGIN), index + stretch.length + READABLE_MARGIN]);
    }
    for (const [from, to] of joined(stretches)) addMoved(spans, this.inReadings(bytes.slice(from, to), depth), from);
    return spans;
  }
}

function addMoved(spans: Span[], found: Span[], by: number): void {
  for (const [start, end] of found) spans.push([start + by, end + by]);
}

/** In order, and with those that overlap made one. */
function joined(spans: Span[]): Span[] {
  if (spans.length < 2) return spans;
  const result: Span[] = [];
  for (const [start, end] of spans.sort((a, b) => a[0] - b[0])) {
    const last = result.at(-1);
    if (last && start < last[1]) last[1] = Math.max(last[1], end);
    else result.push([start, end]);
  }
  return result;
}

/** The escapings are tried one at a time and in every order, since a secret may itself hold what looks like an escape. */
function readingsOf(text: string): Reading[] {
  const readings: Reading[] = [{ text }];
  for (const reading of readings) {
    for (const escaping of readings.length < MAX_READINGS ? ESCAPINGS : []) {
      const decoded = reading.text.replace(escaping.pattern, escaping.decode);
      if (readings.every((each) => each.text !== decoded))
        readings.push({ text: decoded, source: { reading, escaping } });
    }
  }
  return readings;
}

/** Where spans of a reading lie in the text that it was first decoded from. */
function inOriginal({ source }: Reading, spans: Span[]): Span[] {
  if (!source || spans.length === 0) return spans;
  const { reading, escaping } = source;
  const escapes = reading.text.matchAll(escaping.pattern);
  const moved = new Map<number, number>();
  let next = escapes.next().value;
  let shift = 0;
  for (const place of spans.flat().sort((a, b) => a - b)) {
    for (; next && next.index - shift < place; next = escapes.next().value) {
      shift += next[0].length - escaping.decode(next[0]).length;
    }
    moved.set(place, place + shift);
  }
  return inOriginal(
    reading,
    spans.map((span) => span.map((place) => moved.get(place)) as Span),
  );
}
