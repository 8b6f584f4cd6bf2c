import { createReadStream } from "node:fs";
import { firstFew } from "../../text/count.ts";
import { isRecord } from "../../text/record.ts";
import type { JsonObject } from "../omc/json.ts";

const MAX_LINE_MB = 32;
const MAX_NAMED = 5;
const NEWLINE = 0x0a;

/**
 * Visits each object in a file of JSON lines. It holds one line at a time, and yields the thread after each chunk.
 * `wanted` is a quick test on a line's text, which saves parsing most lines. Resolves to a note on any skipped lines.
 */
export async function scanObjects(
  file: string,
  signal: AbortSignal,
  visit: (object: JsonObject, line: number) => void,
  wanted: (line: string) => boolean = () => true,
): Promise<string | undefined> {
  let pieces: Buffer[] = [];
  let bytes = 0;
  let line = 0;
  let unreadable = 0;
  const named: string[] = [];
  const skip = (): void => {
    if (++unreadable <= MAX_NAMED) named.push(`${line}`);
  };
  const fits = (): boolean => bytes <= MAX_LINE_MB * 2 ** 20;
  const keep = (piece: Buffer): void => {
    bytes += piece.length;
    if (fits()) pieces.push(piece);
  };
  const finishLine = (): void => {
    line++;
    // Trimming also takes a byte order mark and a carriage return.
    const text = fits() ? Buffer.concat(pieces).toString().trim() : undefined;
    pieces = [];
    bytes = 0;
    if (text === undefined) skip();
    else if (text && wanted(text)) {
      const object = objectIn(text);
      if (object) visit(object, line);
      else skip();
    }
  };

  for await (const chunk of createReadStream(file, { signal, highWaterMark: 256 * 1024 }) as AsyncIterable<Buffer>) {
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
      keep(chunk.subarray(start, end));
      finishLine();
      start = end + 1;
    }
    keep(chunk.subarray(start));
  }
  finishLine();
  if (unreadable === 0) return undefined;
  return `${file}: line ${firstFew(named, MAX_NAMED, unreadable)} (not a JSON object of at most ${MAX_LINE_MB} MB)`;
}

function objectIn(text: string): JsonObject | undefined {
  try {
    const value: unknown = text[0] === "{" ? JSON.parse(text) : undefined;
    return isRecord(value) ? value : undefined;
  } catch {
    // The caller names the line.
    return undefined;
  }
}
