import { oneLine } from "../text/line.ts";
import { isWorthMasking } from "./credentials.ts";

/** A shorter line of a secret with many lines, such as a key file's "}", says nothing. */
const MIN_LINE = 16;
/** The encoding of fewer bytes would turn up by chance. */
const MIN_ENCODED_BYTES = 6;

/** The ways in which a secret can be written, other than by escaping some of its characters. */
export function formsOf(secret: string): string[] {
  // A log may show one line of a key at a time.
  const lines = secret.split(/\r?\n/).filter((line) => line.length >= MIN_LINE);
  const wholes = [...new Set([secret, secret.trim(), ...basicLogin(secret)])];
  const texts = [...wholes, ...lines, oneLine(secret)].flatMap((text) => {
    // Escaped bytes are decoded to one character each.
    const spellings = [text, Buffer.from(text).toString("latin1")];
    return [...spellings, ...spellings.map((spelling) => spelling.replaceAll(" ", "+"))];
  });
  return [...new Set([...texts, ...wholes.flatMap(encodingsOf)])].filter((form) => /[^\s+]/.test(form));
}

/** A server that is sent Basic credentials may print what they decode to. */
function basicLogin(secret: string): string[] {
  const login = /^[A-Za-z\d+/]{8,}={0,2}$/.test(secret) ? Buffer.from(secret, "base64").toString() : "";
  const [, user, password = ""] = /^([^:\p{Cc}\ufffd]*):([^\p{Cc}\ufffd]*)$/u.exec(login) ?? [];
  // Some services take the key as the user, with no password.
  return user === undefined ? [] : [login, password || user].filter(isWorthMasking);
}

function encodingsOf(text: string): string[] {
  const bytes = Buffer.from(text);
  if (bytes.length < MIN_ENCODED_BYTES) return [];
  const pairs = bytes.toString("hex").match(/../g) ?? [];
  const hex = ["", " ", ":", "-"].map((separator) => pairs.join(separator));
  const decimal = [" ", ",", ", "].map((separator) => bytes.join(separator));
  // What is put into base64 is often a query, or JSON as JavaScript, Python, PHP or Go writes it.
  const json = JSON.stringify(text).slice(1, -1);
  const ascii = json.replace(/[^ -~]/g, unicodeEscape);
  const dialects = [json, ascii, ascii.replaceAll("/", "\\/"), json.replace(/[&<>]/g, unicodeEscape)];
  const inner = new Set([text, ...dialects, encodeURIComponent(bytes.toString())]);
  const base64 = [bytes.toString("base64"), bytes.toString("base64url"), ...[...inner].flatMap(withinBase64)];
  const base64url = base64.map((form) => form.replaceAll("+", "-").replaceAll("/", "_"));
  return [...hex, ...hex.map((form) => form.toUpperCase()), ...decimal, ...base64, ...base64url];
}

function unicodeEscape(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
}

/** The characters that depend on `text` alone, for each place that it can have in a group of three bytes. */
function withinBase64(text: string): string[] {
  return [0, 1, 2].map((offset) => {
    const bytes = Buffer.from(" ".repeat(offset) + text);
    return bytes.toString("base64").slice(Math.ceil((offset * 4) / 3), Math.floor((bytes.length * 4) / 3));
  });
}
