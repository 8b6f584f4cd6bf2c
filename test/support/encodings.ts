import fc from "fast-check";

const hex = (code, width) => code.toString(16).padStart(width, "0");
const json = (text) => JSON.stringify(text).slice(1, -1);
const unit = (character) => `\\u${hex(character.charCodeAt(0), 4)}`;
const eachByte = (text, write) =>
  [...Buffer.from(text)]
    .map((byte) => (/\w/.test(String.fromCharCode(byte)) ? String.fromCharCode(byte) : write(byte)))
    .join("");
const NAMED = { "&": "amp", "<": "lt", ">": "gt", '"': "quot", "'": "apos", ä: "auml", "+": "plus", "/": "sol" };

/** These change single characters, and can be laid on top of each other. */
const ESCAPINGS = {
  json,
  go: (text) => json(text).replace(/[&<>]/g, unit),
  dotnet: (text) => text.replace(/[^\w /=%;#-]/g, (character) => `\\u${unit(character).slice(2).toUpperCase()}`),
  php: (text) =>
    json(text)
      .replaceAll("/", "\\/")
      .replace(/[^ -~]/g, unit),
  pythonAscii: (text) =>
    text.replace(/['\\]/g, "\\$&").replace(/[^ -~]/gu, (character) => {
      const code = character.codePointAt(0);
      return code < 256 ? `\\x${hex(code, 2)}` : code < 65536 ? unit(character) : `\\U${hex(code, 8)}`;
    }),
  pythonBytes: (text) => eachByte(text, (byte) => `\\x${hex(byte, 2)}`),
  octal: (text) => eachByte(text, (byte) => `\\${byte.toString(8).padStart(3, "0")}`),
  percent: encodeURIComponent,
  lowerPercent: (text) => eachByte(text, (byte) => `%${hex(byte, 2)}`),
  form: (text) => new URLSearchParams({ q: text }).toString().slice(2),
  html: (text) => text.replace(/[&<>"'ä+/]/g, (character) => `&${NAMED[character]};`),
  decimalHtml: (text) => text.replace(/\W/gu, (character) => `&#${character.codePointAt(0)};`),
  hexHtml: (text) => text.replace(/\W/gu, (character) => `&#x${hex(character.codePointAt(0), 1)};`),
};

const ENCODINGS = {
  plain: (text) => text,
  base64: (text) => Buffer.from(text).toString("base64"),
  basic: (text) => Buffer.from(`me1:${text}`).toString("base64"),
  base64url: (text) => Buffer.from(`user:${text}!`).toString("base64url"),
  hex: (text) => Buffer.from(text).toString("hex"),
  dottedHex: (text) => Buffer.from(text).toString("hex").toUpperCase().match(/../g).join("-"),
};

/** Every secret has this in its middle, so that a test can find a leak without knowing how masking works. */
const CORE = "Zq8rT2vLm9Xw4Kp7";
const edge = fc.string({ unit: fc.constantFrom(..."aB7&<+/\\\"' %=;ä€😀", "%41", "\\n", "&lt;"), maxLength: 5 });
export const secrets = fc.tuple(edge, edge).map(([start, end]) => `S${start}${CORE}${end}E`);

/** An encoding, and up to three escapings on top of it. */
export const recipes = fc.tuple(
  fc.oneof(fc.constant("plain"), fc.constantFrom(...Object.keys(ENCODINGS))),
  fc.array(fc.constantFrom(...Object.keys(ESCAPINGS)), { maxLength: 3 }),
);

export function written(secret, [encoding, escapings]) {
  return escapings.reduce((text, name) => ESCAPINGS[name](text), ENCODINGS[encoding](secret));
}

/** The pieces of a secret's middle, in any of the encodings, that `text` holds. */
export function tracesIn(text) {
  const inBase64 = [0, 1, 2].map((skip) => ENCODINGS.base64(CORE.slice(skip, skip + 9)));
  const traces = [CORE.slice(0, 8), CORE.slice(8), ENCODINGS.hex(CORE), ENCODINGS.dottedHex(CORE), ...inBase64];
  return traces.filter((trace) => text.includes(trace));
}
