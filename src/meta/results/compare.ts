// How `select` compares: numbers by their exact value, whether or not they are in quotes, and other text as text.

import { clipped } from "../../text/line.ts";
import { Json } from "../../wire/json.ts";
import { compareDecimals, DECIMAL } from "./decimal.ts";
import { fieldOf, itemsOf, kindOf, membersOf, type Value, written } from "./values.ts";

/** Money, percentages, and digits in groups: which of "." and "," starts the fraction cannot be known. */
export const FORMATTED = /^[-(]?(\p{Sc} ?-?\d[\d.,]*|\d[\d.,]* ?[\p{Sc}%]|\d{1,3}(,\d{3})+(\.\d+)?)\)?$/u;
const PLAIN = /^-?(0|[1-9]\d*)(\.\d+)?$/;
const DATE = /^\d{4}-\d\d/;
const AS_TEXT = "To compare text as text, write join('', ['_', x]) for each x";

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
    return new Error(
      `${shown} is a formatted number. Take the signs out first, as in to_number(join('', split(trim(x, '$%'), ',')))`,
    );
  }
  return new Error(`${shown} is not a number. Leave such values out first, as in [?to_number(x) != null]${more}`);
}

export function isEqual(a: Value, b: Value): boolean {
  if (a === b) return true;
  if (typeof a === "number" && typeof b === "number") return false;
  if (typeof a === "string" && typeof b === "string") {
    if (!PLAIN.test(a) || !PLAIN.test(b) || compareDecimals(a, b) !== 0) return false;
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
    const [items, others] = [[...itemsOf(a)], [...itemsOf(b)]];
    return items.length === others.length && items.every((item, at) => isEqual(item, others[at] ?? null));
  }
  if (kind !== "object") return false;
  const [members, others] = [new Map(membersOf(a)), new Map(membersOf(b))];
  return (
    members.size === others.size &&
    [...members].every(([key, each]) => others.has(key) && isEqual(each, fieldOf(b, key)))
  );
}

/** Negative, zero or positive. Undefined where there is no order, as with null. */
export function order(a: Value, b: Value): number | undefined {
  if (typeof a === "number" && typeof b === "number") return a - b;
  if (!isOrdered(a) || !isOrdered(b)) return undefined;
  const [x, y] = [rankOf(a), rankOf(b)];
  if (x !== undefined && y !== undefined) return compareDecimals(x, y);
  refuseFormatted(a);
  refuseFormatted(b);
  const text = x === undefined ? a : b;
  // A year may be compared with a date.
  const isText = typeof a === "string" && typeof b === "string" && ((x ?? y) === undefined || DATE.test(`${text}`));
  if (!isText) throw notANumber(text, `. ${AS_TEXT}`);
  return orderTexts(a, b);
}

/** The order to sort these keys by. A few numbers among many names are names too. */
export function orderFor(keys: Value[]): (a: Value, b: Value) => number {
  let texts = 0;
  let text: Value = null;
  for (const key of keys) {
    if (!isOrdered(key))
      throw new Error(`it cannot order a value of type ${kindOf(key)}. Leave it out first, as in [?x != null]`);
    if (rankOf(key) !== undefined) continue;
    refuseFormatted(key);
    texts++;
    text = key;
  }
  if (texts === 0) {
    return (a, b) => (typeof a === "number" && typeof b === "number" ? a - b : compareDecimals(textOf(a), textOf(b)));
  }
  const isBlank = (key: Value): boolean => typeof key !== "string" || /^(|-|nan|null|none|n\/a)$/i.test(key);
  if (texts < keys.length && (texts * 2 <= keys.length || keys.some(isBlank))) throw notANumber(text, `. ${AS_TEXT}`);
  return (a, b) => orderTexts(a as string, b as string);
}

function textOf(value: Value): string {
  return value instanceof Json ? value.text : `${value}`;
}

function orderTexts(a: string, b: string): number {
  return a < b ? -1 : a > b ? 1 : 0;
}

function isOrdered(value: Value): boolean {
  return typeof value === "string" || kindOf(value) === "number";
}

/** Infinity has a place in the order, though nothing can be computed with it. */
function rankOf(value: Value): string | undefined {
  return value === "Infinity" || value === "-Infinity" ? value : digitsOf(value);
}

function refuseFormatted(value: Value | undefined): void {
  if (typeof value === "string" && FORMATTED.test(value)) throw notANumber(value);
}
