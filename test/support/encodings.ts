import { brotliCompressSync, deflateRawSync, deflateSync, gzipSync } from "node:zlib";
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
  quotedPrintable: (text) => eachByte(text, (byte) => `=${hex(byte, 2).toUpperCase()}`),
  hexHtml: (text) => text.replace(/\W/gu, (character) => `&#x${hex(character.codePointAt(0), 1)};`),
};

/** How text becomes bytes before it is encoded. */
const CHARSETS = {
  utf8: (text) => Buffer.from(text),
  utf16le: (text) => Buffer.from(text, "utf16le"),
  utf16be: (text) => Buffer.from(`\ufeff${text}`, "utf16le").swap16(),
};

/** Brotli may store a short text as it is, so it is given one that it can shorten. */
export const COMPRESSIONS = {
  gzip: gzipSync,
  zlib: deflateSync,
  deflate: deflateRawSync,
  brotli: (bytes) => brotliCompressSync(Buffer.concat([bytes, Buffer.alloc(60, " ")])),
  cutGzip: (bytes) => gzipSync(bytes).subarray(0, -8),
};

const bitsOf = (bytes) => [...bytes].map((byte) => byte.toString(2).padStart(8, "0")).join("");
const base32Digit = (bits) => "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"[Number.parseInt(bits.padEnd(5, "0"), 2)];

const pairs = (bytes) => bytes.toString("hex").match(/../g);
export const ENCODINGS = {
  base64: (bytes) => bytes.toString("base64"),
  basic: (bytes) => Buffer.concat([Buffer.from("me1:"), bytes]).toString("base64"),
  base64url: (bytes) => `id_${Buffer.concat([Buffer.from("user:"), bytes, Buffer.from("!")]).toString("base64url")}`,
  mime: (bytes) => bytes.toString("base64").replace(/.{76}/g, "$&\r\n"),
  hex: (bytes) => bytes.toString("hex"),
  dottedHex: (bytes) => pairs(bytes).join("-").toUpperCase(),
  nodeBuffer: (bytes) => `<Buffer ${pairs(bytes).join(" ")}>`,
  goBytes: (bytes) => `[]byte{0x${pairs(bytes).join(", 0x")}}`,
  javaBytes: (bytes) => `[${new Int8Array(bytes).join(", ")}]`,
  base32: (bytes) => bitsOf(bytes).replace(/.{1,5}/g, base32Digit),
};

/** Every secret has this in its middle, so that a test can find a leak without knowing how masking works. */
const CORE = "Zq8rT2vLm9Xw4Kp7";
const edge = fc.string({ unit: fc.constantFrom(..."aB7&<+/\\\"' %=;ä€😀", "%41", "\\n", "&lt;"), maxLength: 5 });
export const secrets = fc.tuple(edge, edge).map(([start, end]) => `S${start}${CORE}${end}E`);

const nameIn = (table) => fc.constantFrom(...Object.keys(table));
const escapings = (maxLength) => fc.array(nameIn(ESCAPINGS), { maxLength });
const charset = fc.oneof(fc.constant("utf8"), nameIn(CHARSETS));
const layer = fc.oneof(
  fc.tuple(escapings(1), charset, nameIn(ENCODINGS)),
  // These two put text before the bytes, after which only a format with a signature can be found.
  fc
    .tuple(escapings(1), charset, nameIn(ENCODINGS), nameIn(COMPRESSIONS))
    .filter(([, , encoding, compression]) => !/basic|url/.test(encoding) || !/deflate|brotli/.test(compression)),
);

/** Up to two encodings, each of text that may be escaped and compressed, and then up to three escapings. */
export const recipes = fc.tuple(fc.array(layer, { maxLength: 2 }), escapings(3));

const escaped = (text, names) => names.reduce((each, name) => ESCAPINGS[name](each), text);

export function written(secret, [layers, last]) {
  const encode = (text, [first, charset, encoding, compression]) => {
    const bytes = CHARSETS[charset](escaped(text, first));
    return ENCODINGS[encoding](compression ? COMPRESSIONS[compression](bytes) : bytes);
  };
  return escaped(layers.reduce(encode, secret), last);
}

/** The pieces of a secret's middle that `text` holds: plain, in base64, or as they stand in `said`. */
export function tracesIn(text, said = "") {
  const inBase64 = [0, 1, 2].map((skip) => btoa(CORE.slice(skip, skip + 9)));
  const middle = said.slice(said.length * 0.3, said.length * 0.7);
  const asSaid = middle ? [middle, json(middle)] : [];
  return [CORE.slice(0, 8), CORE.slice(8), ...inBase64, ...asSaid].filter((trace) => text.includes(trace));
}
