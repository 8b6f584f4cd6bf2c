// The toolbox stores data as it was given. So a number that a double would change is carried as a string with a
// random prefix, and turned back into the same number when it is written.

import { parseQuoting } from "../wire/exact.ts";

const MARK = `number-${Math.random().toString(36).slice(2)}:`;
const MARKED = new RegExp(`"${MARK}([^"]+)"`, "g");

/** Parses valid JSON, and marks the numbers that a double would change. */
export function parseMarked(json: string): unknown {
  return parseQuoting(json, (number) => mayBeInexact(number) && String(Number(number)) !== number, MARK);
}

/** Turns the marked strings in JSON text back into numbers. */
export function unmarked(json: string): string {
  return json.replace(MARKED, "$1");
}

/** False only if a double holds every number in the text: none has 16 digits, or an exponent of three. */
export function mayBeInexact(text: string): boolean {
  return /[\d.]{16}|\d[eE][+-]?\d{3}/.test(text);
}
