import { oneLine } from "../text/line.ts";
import { isWorthMasking } from "./credentials.ts";

/** A shorter line of a secret with many lines, such as a key file's "}", says nothing. */
const MIN_LINE = 16;
/** A shorter secret in another case may be an ordinary word. */
const MIN_ANY_CASE = 16;
/** The encoding of fewer bytes would turn up by chance. */
export const MIN_ENCODED_BYTES = 6;
/** From here on, base64 is long enough to be told from a word, and so is decoded. */
const MIN_DECODED_BYTES = 24;

/** The ways in which a secret can be written that no decoding leads back from. */
export function formsOf(secret: string): string[] {
  // A log may show one line of a key at a time.
  const lines = secret.split(/\r?\n/).filter((line) => line.length >= MIN_LINE);
  const wholes = [
    ...new Set([secret, secret.trim(), secret.normalize("NFC"), secret.normalize("NFD"), ...basicLogin(secret)]),
  ];
  const cases = secret.length >= MIN_ANY_CASE ? [secret.toLowerCase(), secret.toUpperCase()] : [];
  const texts = [...new Set([...wholes, ...lines, ...cases, ...quotings(secret), oneLine(secret)])].flatMap((text) => {
    const spellings = /[^\0-~]/.test(text) ? [text, ...misreadings(text)] : [text];
    return [...spellings, ...spellings.map((spelling) => spelling.replaceAll(" ", "+"))];
  });
  return [...new Set([...texts, ...wholes.flatMap(shortBase64)])].filter((form) => /[^\s+]/.test(form));
}

/** A server that is sent Basic credentials may print what they decode to. */
function basicLogin(secret: string): string[] {
  const login = /^[A-Za-z\d+/]{8,}={0,2}$/.test(secret) ? Buffer.from(secret, "base64").toString() : "";
  const [, user, password = ""] = /^([^:\p{Cc}\ufffd]*):([^\p{Cc}\ufffd]*)$/u.exec(login) ?? [];
  // Some services take the key as the user, with no password.
  return user === undefined ? [] : [login, password || user].filter(isWorthMasking);
}

/** As SQL, CSV and shells put it between quotes. */
function quotings(text: string): string[] {
  return [text.replaceAll('"', '""'), ...["''", "'\\''", `'"'"'`].map((quote) => text.replaceAll("'", quote))];
}

/** Its bytes as one character each, and what is left of it when bytes that are not UTF-8 are read as that. */
function misreadings(text: string): string[] {
  const wide = [Buffer.from(text, "utf16le"), Buffer.from(text, "utf16le").swap16()];
  const others = [...wide, Buffer.from(text, "latin1")].filter(({ length }) => length >= MIN_ENCODED_BYTES);
  return [Buffer.from(text).toString("latin1"), ...others.flatMap((bytes) => [`${bytes}`, bytes.toString("latin1")])];
}

function shortBase64(text: string): string[] {
  const bytes = Buffer.from(text);
  if (bytes.length >= MIN_DECODED_BYTES) return [];
  // With its padding, even the encoding of four bytes does not turn up by chance.
  if (bytes.length < MIN_ENCODED_BYTES) return bytes.length > 3 ? [bytes.toString("base64")] : [];
  // These are the characters that depend on the text alone, for each place that it can have in a group of three bytes.
  const forms = [0, 1, 2].map((offset) =>
    Buffer.from(" ".repeat(offset) + text)
      .toString("base64")
      .slice(Math.ceil((offset * 4) / 3), Math.floor(((offset + bytes.length) * 4) / 3)),
  );
  forms.push(bytes.toString("base64"));
  return [...forms, ...forms.map((form) => form.replaceAll("+", "-").replaceAll("/", "_"))];
}
