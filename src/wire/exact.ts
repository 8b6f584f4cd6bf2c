import type { Json } from "./json.ts";
import { QUOTE, skipString, skipValue } from "./scan.ts";

/** The value, with each integer that a double cannot hold as a string of its digits. */
export function exactValue(json: Json): unknown {
  const { text } = json;
  if (!/\d{16}/.test(text)) return JSON.parse(text);
  const bytes = Buffer.from(text);
  let quoted = "";
  let copied = 0;
  for (let at = 0; at < bytes.length; ) {
    const byte = bytes[at] as number;
    const isNumber = byte === 0x2d /* - */ || (byte >= 0x30 && byte <= 0x39);
    const end = byte === QUOTE ? skipString(bytes, at) : isNumber ? skipValue(bytes, at) : at + 1;
    const digits = isNumber && end - at >= 16 ? bytes.toString("latin1", at, end) : "";
    if (/^-?\d+$/.test(digits) && !Number.isSafeInteger(Number(digits))) {
      quoted += `${bytes.toString("utf8", copied, at)}"${digits}"`;
      copied = end;
    }
    at = end;
  }
  return JSON.parse(quoted + bytes.toString("utf8", copied));
}
