import { ESCAPINGS, type Escaping } from "../text/escapes.ts";
import { formsOf } from "./secret-forms.ts";

type Span = [start: number, end: number];

/** The text, or what is left of another reading once one layer of escapes is decoded. */
interface Reading {
  text: string;
  source?: { reading: Reading; escaping: Escaping };
}

/** Enough for any three layers, and for more of the usual kinds. It bounds the work that a server can cause. */
const MAX_READINGS = 160;
/** How much of a secret must stand beside a cut to be taken for one. */
const MIN_PIECE = 4;
const CUT = "…";
const knownForms = new WeakMap<object, Map<string, string[]>>();

/** Replaces each secret, however it is encoded or escaped, and any piece of one beside a `…`. */
export function mask(text: string, secrets: Iterable<string>, replacement = "***"): string {
  const forms = formsOfAll(secrets);
  if (forms.length === 0) return text;
  // All are found before any is replaced, so that no piece of two overlapping secrets is left.
  const spans = readingsOf(text).flatMap((reading) => inOriginal(reading, spansIn(reading.text, forms)));
  let masked = "";
  let done = 0;
  for (const [start, end] of spans.sort((a, b) => a[0] - b[0])) {
    if (start >= done) masked += text.slice(done, start) + replacement;
    done = Math.max(done, end);
  }
  return masked + text.slice(done);
}

/** Whether a secret is there to be found without decoding any escape. */
export function holdsUnescaped(text: string, secrets: Iterable<string>): boolean {
  return formsOfAll(secrets).some((forms) => forms.some((form) => text.includes(form)));
}

function formsOfAll(secrets: Iterable<string>): string[][] {
  const known = knownForms.get(secrets) ?? new Map<string, string[]>();
  knownForms.set(secrets, known);
  for (const secret of secrets) if (!known.has(secret)) known.set(secret, formsOf(secret));
  return [...known.values()];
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

function spansIn(text: string, formsBySecret: string[][]): Span[] {
  const spans: Span[] = [];
  const cuts = placesOf(CUT, text);
  for (const forms of formsBySecret) {
    for (const form of forms) {
      if (form.length <= text.length) for (const at of placesOf(form, text)) spans.push([at, at + form.length]);
      for (const cut of form.length > MIN_PIECE ? cuts : []) spans.push(...piecesAt(cut, text, form));
    }
  }
  return spans;
}

/** The start of `form` where it runs up to the cut, and its end where it follows the cut. */
function piecesAt(cut: number, text: string, form: string): Span[] {
  const before = text.slice(Math.max(0, cut - form.length), cut);
  const after = text.slice(cut + 1, cut + 1 + form.length);
  const head = placesOf(form.slice(0, MIN_PIECE), before, 1).find((at) => form.startsWith(before.slice(at)));
  const tail = placesOf(form.slice(-MIN_PIECE), after, 1).findLast((at) =>
    form.endsWith(after.slice(0, at + MIN_PIECE)),
  );
  const spans: Span[] = head === undefined ? [] : [[cut - before.length + head, cut]];
  return tail === undefined ? spans : [...spans, [cut + 1, cut + 1 + tail + MIN_PIECE]];
}

function placesOf(part: string, text: string, step: number = part.length): number[] {
  const places: number[] = [];
  for (let at = text.indexOf(part); at >= 0; at = text.indexOf(part, at + step)) places.push(at);
  return places;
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
