import { createRequire } from "node:module";
import { mayBeDeflate } from "./deflate-start.ts";

type Zlib = typeof import("node:zlib");

/** A place where compressed data seems to begin. */
export interface Stream {
  start: number;
  format: "gunzip" | "inflate" | "inflateRaw" | "brotliDecompress" | "zstdDecompress";
}

export interface Unpacked {
  /** Missing if there is more than the limit. */
  content: Buffer | undefined;
  /** How many bytes the stream takes up. */
  length: number;
}

/** How gzip, zlib, an entry of a zip file and zstd begin. A PNG's pixels are zlib data too, but hold no text. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are the formats' signatures
const SIGNATURE = /\x1f\x8b\x08|x[\x01^\x9c\xda](?<!IDAT..|fdAT.{6})|PK\x03\x04.{4}\x08\0|\(\xb5\/\xfd/gs;
/** What stands before the pixels of an image in a PDF. They hold no text, and often unpack to 1,000 times their size. */
const AFTER_PDF_IMAGE = /(?<=stream\r?\n)(?<=\/Subtype\s{0,2}\/Image\b(?:(?!stream).){1,2000}stream\r?\n)/sy;
/** The same signatures as a byte literal or a URL has them. */
export const ESCAPED_SIGNATURE: RegExp =
  /(?:\\{1,8}(?:x|u00)?|%)(?:1f|037)\W{0,8}(?:x?8b|213)|x(?:\\{1,8}x?|%)(?:01|9c|da|234)/i;
/** Raw deflate data may follow a version, a length or a header of this many bytes. */
const MAX_PREFIX = 4;
const ZIP_HEADER = 30;
const MAX_BROTLI_RATIO = 40;
const MIN_LONG_BROTLI = 1024;

let zlib: Zlib | undefined;

/** The streams that have a signature, in order. A byte is one character. */
export function signedStreams(bytes: string): Stream[] {
  const streams: Stream[] = [];
  SIGNATURE.lastIndex = 0;
  for (let match = SIGNATURE.exec(bytes); match; match = SIGNATURE.exec(bytes)) {
    const { index } = match;
    if (bytes[index] === "\x1f") streams.push({ start: index, format: "gunzip" });
    else if (bytes[index] === "(") streams.push({ start: index, format: "zstdDecompress" });
    else if (bytes[index] === "x") {
      AFTER_PDF_IMAGE.lastIndex = index;
      if (mayBeDeflate(bytes, index + 2, true) && !AFTER_PDF_IMAGE.test(bytes))
        streams.push({ start: index, format: "inflate" });
    } else {
      const start = index + ZIP_HEADER + shortAt(bytes, index + 26) + shortAt(bytes, index + 28);
      if (start < bytes.length) streams.push({ start, format: "inflateRaw" });
    }
  }
  return streams;
}

/** The streams that have none, and so are looked for only where the bytes begin. */
export function bareStreams(bytes: string, maxPrefix: number = MAX_PREFIX): Stream[] {
  const streams: Stream[] = [];
  for (let start = 0; start <= maxPrefix; start++) {
    if (mayBeDeflate(bytes, start)) streams.push({ start, format: "inflateRaw" });
    // With the usual windows of 22 and 24 bits, brotli begins with these bits and then the length of its content.
    const first = bytes.charCodeAt(start);
    const isShort = (first & 0xfb) === 0x1b && shortAt(bytes, start + 1) < MAX_BROTLI_RATIO * bytes.length;
    const isLong = (first & 0x0b) === 0x0b && start === 0 && bytes.length > MIN_LONG_BROTLI;
    if (isShort || isLong) streams.push({ start, format: "brotliDecompress" });
  }
  return streams;
}

/** All that can be read from the start of `input`, even if it is cut short or damaged. `onTry` is told each try's cost. */
export function unpack(input: Buffer, { format }: Stream, limit: number, onTry: (bytes: number) => void): Unpacked {
  // It is loaded only now, since few messages hold compressed data.
  zlib ??= createRequire(process.execPath)("node:zlib") as Zlib;
  const decompress = (zlib as unknown as Record<string, Decompress | undefined>)[`${format}Sync`];
  const { Z_SYNC_FLUSH, BROTLI_OPERATION_FLUSH } = zlib.constants;
  // Zstd's number for a flush is the same as brotli's.
  const finishFlush = format.endsWith("Decompress") ? BROTLI_OPERATION_FLUSH : Z_SYNC_FLUSH;
  // Only newer versions of Node have zstd.
  if (!decompress) return { content: undefined, length: input.length };
  const upTo = (end: number): Unpacked | undefined => {
    let content: Buffer | undefined;
    try {
      const { buffer, engine } = decompress(input.subarray(0, end), {
        finishFlush,
        maxOutputLength: limit,
        info: true,
      });
      content = buffer;
      return { content, length: engine.bytesWritten };
    } catch (error) {
      const isTooLarge = (error as NodeJS.ErrnoException).code === "ERR_BUFFER_TOO_LARGE";
      return isTooLarge ? { content: undefined, length: input.length } : undefined;
    } finally {
      onTry(content?.length ?? 0);
    }
  };
  const whole = upTo(input.length);
  if (whole) return whole;
  // An error takes with it all that was read before, so the longest start without one is searched for.
  let best: Unpacked = { content: Buffer.alloc(0), length: 0 };
  for (let good = 0, bad = input.length; bad - good > 1 && best.content; ) {
    const middle = Math.min((good + bad) >> 1, 16 * good + 16);
    const part = upTo(middle);
    if (part) [good, best] = [middle, part];
    else bad = middle;
  }
  return best;
}

type Decompress = (input: Buffer, options: object) => { buffer: Buffer; engine: { bytesWritten: number } };

function shortAt(bytes: string, at: number): number {
  return bytes.charCodeAt(at) | (bytes.charCodeAt(at + 1) << 8);
}
