import { bareStreams, ESCAPED_SIGNATURE, type Stream, signedStreams, unpack } from "../text/compressed.ts";
import { ENCODINGS, type Encoding } from "../text/encodings.ts";
import { BYTE_ESCAPINGS, ESCAPINGS, type Escaping } from "../text/escapes.ts";
import { SLICE_STEPS, spend, stepsLeft, withinSteps } from "./mask-effort.ts";
import { matchesOf, SecretFinder, type Span } from "./secret-finder.ts";

/** The text, or what is left of another reading once one layer of escapes is decoded. */
interface Reading {
  text: string;
  source?: { reading: Reading; escaping: Escaping };
}

/** Enough for any four layers, and for more of the usual kinds. It bounds the work that a server can cause. */
const MAX_READINGS = 400;
/** Bounds the memory that the readings of one long phrase take. */
const MAX_READING_CHARS = 256 * 1024 * 1024;
/** How many encodings may lie on top of each other, each with its own layers of escapes. */
const MAX_DEPTH = 5;
/** A long text is searched in windows, which bounds the memory that its readings take. */
const WINDOW_CHARS = 64 * 1024;
/** Windows overlap by this many times the longest secret, since encoding makes it longer. */
const GROWTH = 16;
const MIN_OVERLAP = 4096;
/** Decoded bytes that are text, in UTF-8 or UTF-16. Random bytes seldom have such a stretch. */
const READABLE = /[\0\t\n\r -~]{12}[\0\t\n\r -~]*/g;
/** So much around such a stretch is taken with it, for the characters that are not ASCII. */
const READABLE_MARGIN = 96;

/** How far into a run a stream may begin. */
const MAX_PATH = 128;
/** A map tells longer keys apart only by comparing them. */
const MAX_KNOWN_CHARS = 16_000;
/** A text may unpack to this many times its size, within these bounds. What goes beyond is taken for a secret. */
const UNPACKED_RATIO = 200;
const MIN_UNPACKED = 1024 * 1024;
const MAX_UNPACKED = 128 * 1024 * 1024;
/** Only what grows by more than this counts, since repeated characters may read as a stream by chance. */
const FREE_RATIO = 4;
const MAX_ARCHIVES_DEEP = 4;
/** A stream that a window's end has cut is at least this long, thanks to the overlap. */
const MIN_CUT_STREAM = 128;
/** What a search costs apart from its characters, and what a call to zlib does. */
const STEPS_PER_TEXT = 30;
const STEPS_PER_UNPACKING = 1000;
/** How much is shown of a text that cannot be masked at once. */
const EXCERPT_CHARS = 1000;

type Secrets = ReadonlySet<string> | readonly string[];
type Replacement = string | ((found: string) => string);

/** A file cannot be passed on, since a part of it could not be searched. */
export class UncheckedError extends Error {}

const finders = new WeakMap<object, { count: number; finder: SecretFinder }>();

/**
 * Replaces each secret, however it is encoded or escaped, what a cut has left of one, and compressed data that holds one.
 * `secrets` may grow between calls. A function for `replacement` is given what it replaces.
 */
export function mask(text: string, secrets: Secrets, replacement: Replacement = "***"): string {
  return replaced(text, new Search(finderOf(secrets), text).inWindows(text, 0), replacement);
}

/** The same for a binary file, with a character for each byte. */
export function maskFile(bytes: string, secrets: Secrets, replacement: Replacement): string {
  const search = new Search(finderOf(secrets), bytes);
  const spans = search.inBytes(bytes, 0);
  if (search.isIncomplete) {
    throw new UncheckedError("it sent a file with compressed data that could not be unpacked to check it for secrets");
  }
  return replaced(bytes, spans, replacement);
}

/** For words that cannot wait for a thread. If masking all would hold others up, only the `kept` end is shown. */
export function maskAtOnce(text: string, secrets: Secrets, kept: "start" | "end" = "start"): string {
  const attempt = (part: string, steps: number): string | undefined =>
    withinSteps(steps, () => mask(part, secrets)).value;
  // The word at the cut goes too, since it may be a part of an encoded secret.
  const excerpt = (): string =>
    kept === "start"
      ? `${text.slice(0, EXCERPT_CHARS).replace(/\S*$/, "")}…`
      : text.slice(-EXCERPT_CHARS).replace(/^\S*/, "…");
  return attempt(text, SLICE_STEPS) ?? attempt(excerpt(), SLICE_STEPS / 8) ?? "…";
}

export function holdsSecret(text: string, secrets: Secrets): boolean {
  return new Search(finderOf(secrets), text).inWindows(text, 0).length > 0;
}

/** All are found before any is replaced, so that no piece of two overlapping secrets is left. */
function replaced(text: string, spans: Span[], replacement: Replacement): string {
  let masked = "";
  let done = 0;
  for (const [start, end] of joined(spans)) {
    masked +=
      text.slice(done, start) + (typeof replacement === "string" ? replacement : replacement(text.slice(start, end)));
    done = end;
  }
  return masked + text.slice(done);
}

function finderOf(secrets: Secrets): SecretFinder {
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
  /** Set once a stream has been taken for a secret because it could not be unpacked. */
  isIncomplete = false;
  /** What was found in this window. Most runs are the same in every reading, and rows repeat their phrases. */
  private readonly known = new Map<string, Span[]>();
  private mayUnpack: number;
  private archivesDeep = 0;
  /** How many streams have gone on to the end of their bytes. */
  private openStreams = 0;

  constructor(
    private readonly finder: SecretFinder,
    { length }: string,
  ) {
    this.mayUnpack = Math.min(MAX_UNPACKED, MIN_UNPACKED + UNPACKED_RATIO * length);
  }

  inWindows(text: string, depth: number): Span[] {
    const spans: Span[] = [];
    const overlap = Math.max(MIN_OVERLAP, GROWTH * this.finder.longest);
    const step = Math.max(WINDOW_CHARS, 4 * overlap);
    for (let at = 0; this.finder.longest > 0; at += step) {
      const { openStreams } = this;
      addMoved(spans, this.inReadings(text.slice(at, at + step + overlap), depth), at);
      if (at + step + overlap >= text.length) break;
      this.known.clear();
      if (this.openStreams === openStreams) continue;
      // A stream can be read only from its start, so the rest is one window.
      addMoved(spans, this.inReadings(text.slice(at), depth), at);
      break;
    }
    return spans;
  }

  /** Only what is text or compressed is decoded further. */
  inBytes(bytes: string, depth: number, isUnpacked = false): Span[] {
    if (this.finder.longest === 0) return [];
    spend(STEPS_PER_TEXT + bytes.length / 2);
    const spans = this.finder.spansIn(bytes, true);
    // Repeated bytes read as a bare stream by chance, and unpack to more of their kind.
    const bare = isUnpacked || this.archivesDeep === MAX_ARCHIVES_DEEP ? [] : bareStreams(bytes);
    addMoved(spans, this.inStreams(bytes, [...bare, ...signedStreams(bytes)], depth), 0);
    // A few bytes may be text with no such stretch.
    const stretches: Span[] = /^[\0 -~]{6,11}$/.test(bytes) ? [[0, bytes.length]] : [];
    for (const { 0: stretch, index } of matchesOf(READABLE, bytes)) {
      stretches.push([Math.max(0, index - READABLE_MARGIN), index + stretch.length + READABLE_MARGIN]);
    }
    for (const [from, to] of joined(stretches))
      addMoved(spans, this.inWindows(bytes.slice(from, to), Math.max(1, depth)), from);
    return spans;
  }

  private inReadings(text: string, depth: number): Span[] {
    const spans = this.inText(text, depth);
    // A whole text has escapes of all kinds, and so hundreds of readings. Each of its phrases has few.
    for (const [start, end] of this.finder.escapedPhrases(text)) {
      const phrase = text.slice(start, end);
      const search = (): Span[] => inDecoded(phrase, ESCAPINGS, (reading) => this.inText(reading, depth));
      addMoved(spans, this.once(`phrase ${depth}`, phrase, search), start);
    }
    // Escaped bytes hold any punctuation, and so are not one phrase.
    const literal = text.search(ESCAPED_SIGNATURE);
    if (literal >= 0) {
      const search = (bytes: string): Span[] => this.inStreams(bytes, signedStreams(bytes), depth);
      addMoved(spans, inDecoded(text.slice(literal), BYTE_ESCAPINGS, search), literal);
    }
    return spans;
  }

  private inText(text: string, depth: number): Span[] {
    spend(STEPS_PER_TEXT + text.length);
    const spans = this.finder.spansIn(text, depth > 0);
    if (depth === 0) addMoved(spans, this.inStreams(text, signedStreams(text), depth), 0);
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

  private inRun(run: string, encoding: Encoding, depth: number): Span[] {
    const { starts, decode, digitsPerCharacter, digit, separator } = encoding;
    const spans: Span[] = [];
    const add = (start: number, found: Span[]): void => {
      for (const [from, to] of joined(found)) {
        spans.push([start + Math.floor(from * digitsPerCharacter), start + Math.ceil(to * digitsPerCharacter)]);
      }
    };
    for (let start = 0; start < starts; start++) {
      if (digit) spend(run.length);
      add(start, this.inBytes(decode(run, start), depth));
    }
    // A stream with no signature may follow a path or a prefix, which is a part of the same run.
    for (const { index } of separator ? matchesOf(separator, run.slice(0, MAX_PATH)) : []) {
      spend(STEPS_PER_TEXT);
      if (bareStreams(decode(run.slice(index + 1, index + MAX_PATH), 0), 0).length === 0) continue;
      const bytes = decode(run, index + 1);
      add(index + 1, this.inStreams(bytes, bareStreams(bytes, 0), depth));
    }
    return digit && spans.length > 0 ? amongDigits(run, digit, joined(spans)) : spans;
  }

  /** No part of a stream can be left, since each helps to read the others. */
  private inStreams(bytes: string, streams: Stream[], depth: number): Span[] {
    if (streams.length === 0) return [];
    spend(bytes.length / 8);
    const buffer = Buffer.from(bytes, "latin1");
    const spans: Span[] = [];
    for (const stream of streams) {
      const { start } = stream;
      const input = buffer.subarray(start);
      // The search of more than the steps that are left would be given up anyway.
      const limit = Math.ceil(
        Math.max(1, Math.min(this.mayUnpack + FREE_RATIO * input.length, MAX_UNPACKED, stepsLeft())),
      );
      const { content, length } = unpack(input, stream, limit, (size) => spend(STEPS_PER_UNPACKING + size / 8));
      const mayBeCut = length >= input.length - 1;
      if (mayBeCut && length >= MIN_CUT_STREAM) this.openStreams++;
      if (!content) spend(limit + 1);
      this.mayUnpack = content ? this.mayUnpack - Math.max(0, content.length - FREE_RATIO * length) : 0;
      const isSearched = content !== undefined && this.archivesDeep < MAX_ARCHIVES_DEEP;
      this.isIncomplete ||= !isSearched;
      if (!isSearched || this.isInContent(content.toString("latin1") + (mayBeCut ? "…" : ""), depth))
        spans.push([start, start + length]);
      if (!content) break;
    }
    return spans;
  }

  private isInContent(content: string, depth: number): boolean {
    this.archivesDeep++;
    const spans = this.inBytes(content, depth, true);
    this.archivesDeep--;
    return spans.length > 0;
  }

  private once(kind: string, text: string, search: () => Span[]): Span[] {
    if (text.length > MAX_KNOWN_CHARS) return search();
    const key = `${kind} ${text}`;
    const spans = this.known.get(key) ?? search();
    this.known.set(key, spans);
    return spans;
  }
}

/** Where spans that count only digits lie in their run. They are in order. */
function amongDigits(run: string, digit: RegExp, spans: Span[]): Span[] {
  const digits = run.matchAll(digit);
  let [count, current] = [0, digits.next().value];
  const digitAt = (place: number): RegExpExecArray | undefined => {
    for (; current && count < place; count++) current = digits.next().value;
    return current;
  };
  return spans.map(([from, to]) => {
    const [first, last] = [digitAt(from), digitAt(to - 1)];
    return [first?.index ?? 0, last ? last.index + last[0].length : run.length];
  });
}

/** What `search` finds in the other readings of a text. */
function inDecoded(text: string, escapings: readonly Escaping[], search: (reading: string) => Span[]): Span[] {
  return readingsOf(text, escapings)
    .slice(1)
    .flatMap((reading) => inOriginal(reading, joined(search(reading.text))));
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
function readingsOf(text: string, escapings: readonly Escaping[]): Reading[] {
  const most = Math.min(MAX_READINGS, MAX_READING_CHARS / text.length);
  const readings: Reading[] = [{ text }];
  for (const reading of readings) {
    for (const escaping of readings.length < most ? escapings : []) {
      const decoded = reading.text.replace(escaping.pattern, escaping.decode);
      spend(readings.length / 4 + decoded.length / 8 + 2 * (reading.text.length - decoded.length) + 4);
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
  spend(reading.text.length + 8 * spans.length);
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
