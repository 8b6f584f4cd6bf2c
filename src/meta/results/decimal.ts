// Exact arithmetic on numbers that are written in decimal, for `select` and for scripts.

import Big from "big.js";

/** A number as databases put it in quotes. */
export const DECIMAL = /^-?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d{1,3})?$/;
const QUOTIENT_DIGITS = 20;
/** A few characters, such as 1e999999999, would otherwise fill the memory. */
const MAX_DIGITS = 5000;

const Decimal = Big();
// Integers are written out in full, as they are in a database.
Decimal.PE = MAX_DIGITS;

/** Negative, zero or positive, as `a` is below, equal to or above `b`. */
export function compareDecimals(a: string, b: string): number {
  // Rounding keeps the order, so only what rounds to the same double needs a closer look.
  const [x, y] = [Number(a), Number(b)];
  if (x !== y) return x < y ? -1 : 1;
  if (a === b) return 0;
  if (a.endsWith("Infinity") || b.endsWith("Infinity")) return a.endsWith("Infinity") ? Math.sign(x) : -Math.sign(x);
  return Decimal(a).cmp(b);
}

/** `//` rounds down. Only `/` can be inexact: it gives 20 significant digits, or 20 decimals if that is more. */
export function calculate(operator: string, a: string, b: string): string {
  const [x, y] = [Decimal(a), Decimal(b)];
  if ([x, y].some(({ c, e }) => c.length + Math.abs(e) > MAX_DIGITS)) {
    throw new Error(`a number has more than ${MAX_DIGITS} digits`);
  }
  if (operator === "+") return x.plus(y).toString();
  if (operator === "-") return x.minus(y).toString();
  if (operator === "*") return x.times(y).toString();
  if (y.eq(0)) throw new Error("it divides by zero");
  if (operator === "%") return x.mod(y).toString();
  Decimal.DP = QUOTIENT_DIGITS + Math.max(0, y.e - x.e) + Math.max(0, x.c.length - x.e - 1);
  if (operator === "/") return x.div(y).toString();
  const rest = x.mod(y);
  const quotient = x.minus(rest).div(y);
  return (rest.eq(0) || x.s === y.s ? quotient : quotient.minus(1)).toString();
}

export function toFixed(digits: string, places: number): string {
  return Decimal(digits).toFixed(places);
}

/** The same number in JSON's syntax. */
export function normalised(text: string): string {
  return /^-?(0|[1-9]\d*)(\.\d+)?$/.test(text) ? text : Decimal(text).toString();
}
