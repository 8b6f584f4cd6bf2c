import type { Json } from "./json.ts";
import { QUOTE, skipString, skipValue } from "./scan.ts";

/** The value, with each integer that a double cannot hold as a string of its digits. */
export function exactValue({ text }: Json): unknown {
  if (!/\d{16}/.test(text)) return JSON.parse(text);
  return parseQuoting(text, isLargeInteger);
}

export function isLargeInteger(number: string): boolean {
  return !Number.isSafeInteger(Number(number)) && /^-?\d+$/.test(number);
}

export function parseQuoting(text: string, shouldQuote: (number: string) => boolean, prefix = ""): unknown {
  return JSON.parse(quoting(text, shouldQuote, prefix));
}

/** In valid JSON, each number that `shouldQuote` picks becomes a string: `prefix`, then the number as written. */
export function quoting(text: string, shouldQuote: (number: string) => boolean, prefix: string): string {
  return replacingNumbers(text, (number) => (shouldQuote(number) ? `"${prefix}${number}"` : undefined));
}

/** In valid JSON, each number that a double may not hold gives way to what `replace` returns, if anything. */
export function replacingNumbers(text: string, replace: (number: string) => string | undefined): string {
  const bytes = Buffer.from(text);
  let replaced = "";
  let copied = 0;
  for (let at = 0; at < bytes.length; ) {
    const byte = bytes[at] as number;
    const isNumber = byte === 0x2d /* - */ || (byte >= 0x30 && byte <= 0x39);
    const end = byte === QUOTE ? skipString(bytes, at) : isNumber ? skipValue(bytes, at) : at + 1;
    // A double holds every number that is shorter than "1e309".
    const number = isNumber && end - at >= 5 ? bytes.toString("latin1", at, end) : "";
    const replacement = number && replace(number);
    if (replacement) {
      replaced += bytes.toString("utf8", copied, at) + replacement;
      copied = end;
    }
    at = end;
  }
  return replaced + bytes.toString("utf8", copied);
}
