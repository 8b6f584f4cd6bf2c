// How `select` compares: numbers by their exact value, whether or not they are in quotes, and other text as text.

import { clipped } from "../../text/line.ts";
import { Json } from "../../wire/json.ts";
import { compareDates, sortableDate } from "./dates.ts";
import { compareDecimals, DECIMAL } from "./decimal.ts";
import { countOf, decoded, itemsOf, kindOf, membersOf, type Value, written } from "./values.ts";

/** Money, percentages, and digits in groups: which of "." and "," starts the fraction cannot be known. */
export const FORMATTED: RegExp = formatted();
const PLAIN = /^-?(0|[1-9]\d*)(\.\d+)?$/;
const DATE = /^\d{4}-\d\d/;
const AS_TEXT = "To compare text as text, write join('', ['_', x]) for each x";

function formatted(): RegExp {
  const digits = String.raw`\d(?:[\d.,'’]|\s(?=\d{3}))*`;
  const symbol = String.raw`[A-Z]{0,3}\p{Sc}`;
  // Letters alone are a currency only beside cents, or "ISO 9001" would be money.
  const [code, cents] = ["(?:[A-Z]{3}|[kK][rč]\\.?|zł)", String.raw`${digits}[.,]\d\d`];
  const forms = [
    String.raw`${symbol}\s?-?${digits}`,
    String.raw`${digits}\s?(?:${symbol}|%)`,
    String.raw`${code}\s?-?${cents}|${cents}\s?${code}`,
    String.raw`\d{1,3}(?:[,'’]\d{3})+(?:\.\d+)?|\d{1,3}(?:[.\s]\d{3})+,\d+|\d+,\d\d`,
  ];
  return new RegExp(`^[-(]?(?:${forms.join("|")})[-)]?$`, "u");
}

/** The digits of a number, or of a string that is one. */
export function digitsOf(value: Value): string | undefined {
  if (typeof value === "string") return DECIMAL.test(value) ? value : undefined;
  if (typeof value === "number") return String(value);
  return value instanceof Json && value.kind === "number" ? value.text : undefined;
}

export function notANumber(value: Value, more = ""): Error {
  const [start = ""] = written(value);
  const shown = clipped(start, 40);
  if (typeof value === "string" && FORMATTED.test(value)) {
    // The last mark before one or two digits starts the fraction, and the other one groups.
    const hasComma = /,\d\d?\D*$/.test(value);
    const signs = new Set([
      ...(value.match(/[^\d.,()-]+/g) ?? []).sort((a, b) => b.length - a.length),
      hasComma ? "." : ",",
    ]);
    const bare = [...signs].reduce((inner, sign) => `join('', split(${inner}, '${sign.replace("'", "\\'")}'))`, "x");
    const digits = hasComma ? `join('.', split(${bare}, ','))` : bare;
    return new Error(`${shown} is a formatted number. Take the signs out first, as in to_number(${digits})`);
  }
  return new Error(`${shown} is not a number. Leave such values out first, as in [?to_number(x) != null]${more}`);
}

export function isEqual(left: Value, right: Value): boolean {
  const a = decoded(left);
  const b = decoded(right);
  if (a === b) return true;
  if (typeof a === "number" && typeof b === "number") return false;
  if (typeof a === "string" && typeof b === "string") {
    if (!PLAIN.test(a) || !PLAIN.test(b)) return compareDates(a, b) === 0;
    if (compareDecimals(a, b) !== 0) return false;
    // They may be prices or versions.
    throw new Error(
      `'${a}' and '${b}' are one number but two texts. Write a number in backticks, as in \`${b}\`. ${AS_TEXT}`,
    );
  }
  const [x, y] = [digitsOf(a), digitsOf(b)];
  if (x !== undefined && y !== undefined) return compareDecimals(x, y) === 0;
  refuseFormatted(x === undefined ? y && a : b);
  const kind = kindOf(a);
  if (kind !== kindOf(b)) return false;
  if (kind === "array") {
    if (countOf(a) !== countOf(b)) return false;
    const others = itemsOf(b);
    for (const item of itemsOf(a)) if (!isEqual(item, others.next().value)) return false;
    return true;
  }
  if (kind !== "object") return false;
  const [members, others] = [new Map(membersOf(a)), new Map(membersOf(b))];
  return (
    members.size === others.size &&
    [...members].every(([key, each]) => others.has(key) && isEqual(each, others.get(key) ?? null))
  );
}

/** Negative, zero or positive. Undefined beside null. */
export function order(left: Value, right: Value): number | undefined {
  if (typeof left === "number" && typeof right === "number") return left - right;
  if (left === null || right === null) return undefined;
  const [a, b] = [orderable(left), orderable(right)];
  const [x, y] = [rankOf(a), rankOf(b)];
  if (x !== undefined && y !== undefined) return compareDecimals(x, y);
  refuseFormatted(a);
  refuseFormatted(b);
  const text = x === undefined ? a : b;
  // A year may be compared with a date.
  const isText = typeof a === "string" && typeof b === "string" && ((x ?? y) === undefined || DATE.test(`${text}`));
  if (!isText) throw notANumber(text, `. ${AS_TEXT}`);
  return compareDates(a, b) ?? orderTexts(a, b);
}

/** What a value is sorted by. A double stands for a number that it holds exactly. */
export type SortKey = number | string;

export interface Order {
  keyOf(value: Value): SortKey;
  compare(a: SortKey, b: SortKey): number;
}

/** The order to sort these values by. A few numbers among many names are names too. */
export function orderFor(values: Iterable<Value>): Order {
  let [count, texts, hasBlank] = [0, 0, false];
  let text: Value = null;
  for (const each of values) {
    const value = orderable(each);
    count++;
    hasBlank ||= typeof value !== "string" || /^(|-|nan|null|none|n\/a)$/i.test(value);
    if (rankOf(value) !== undefined) continue;
    refuseFormatted(value);
    texts++;
    text = value;
  }
  if (texts === 0) return NUMERIC;
  if (texts < count && (texts * 2 <= count || hasBlank)) throw notANumber(text, `. ${AS_TEXT}`);
  return { keyOf: (value) => sortableDate(decoded(value) as string), compare: orderTexts };
}

const NUMERIC: Order = {
  keyOf(value) {
    if (typeof value === "number") return value;
    const text = textOf(value);
    return /^[-\d.]{1,15}$/.test(text) ? Number(text) : text;
  },
  compare: (a, b) => (typeof a === "number" && typeof b === "number" ? a - b : compareDecimals(`${a}`, `${b}`)),
};

function textOf(value: Value): string {
  return value instanceof Json ? value.text : `${value}`;
}

function orderTexts(a: SortKey, b: SortKey): number {
  return a < b ? -1 : a > b ? 1 : 0;
}

function orderable(value: Value): Value {
  const kind = kindOf(value);
  if (kind === "string" || kind === "number") return decoded(value);
  const advice =
    kind === "object"
      ? "Use a field of it, as in x.value"
      : `Leave it out first, as in [?${kind === "null" ? "x != null" : "type(x) == 'number'"}]`;
  throw new Error(`it cannot order a value of type ${kind}. ${advice}`);
}

/** Infinity has a place in the order, though nothing can be computed with it. */
function rankOf(value: Value): string | undefined {
  return value === "Infinity" || value === "-Infinity" ? value : digitsOf(value);
}

function refuseFormatted(value: Value | undefined): void {
  if (typeof value === "string" && FORMATTED.test(value)) throw notANumber(value);
}
