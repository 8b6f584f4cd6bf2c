// All the work whose cost grows with a result. Each job is a pure function, so that it can run on any thread.

import { clipped } from "../../text/line.ts";
import { Json } from "../../wire/json.ts";
import { type Contents, contentsOf, dataBytesOf, dataOf, documentOf, joined } from "./contents.ts";
import { grep } from "./grep.ts";
import { type Page, pageOf } from "./page.ts";
import { batched, bytesOf, lengthOf, piecesOf, quoted } from "./pieces.ts";
import { select } from "./select.ts";
import { shapeOf } from "./shape.ts";
import { kindOf, written } from "./values.ts";

/** What a job gives. Its `bytes` are JSON, and move between threads without a copy. */
export interface Done {
  bytes?: Uint8Array;
}

export interface Summary {
  length: number;
  isJson: boolean;
  uris: string;
  /** For JSON its shape, and else its start. */
  preview: string;
}

export interface Reading {
  /** The entries whose results may be read. */
  served: string[];
  /** For a result that was stored with no size of its own. */
  maxChars: number;
  select?: string | undefined;
  grep?: string | undefined;
  offset?: number | undefined;
  limit?: number | undefined;
}

const MAX_BYTES_PER_CHAR = 3;
const PREVIEW_CHARS = 2000;
const URIS_CHARS = 300;
const SHAPE_CHARS = 1500;
const DEFAULT_PAGE_CHARS = 10_000;
/** Left free for the line that says where the page is. */
const TRAILER_CHARS = 80;
/** And for the one that says what `grep` did not look for. */
const MAY_MISS_CHARS = 150;
/** More than any header takes, short of one that quotes a long error. */
const HEADER_CHARS = 300;

/**
 * Its `bytes` are the content of a result that holds what was picked. If that `isData`, they are the picked value
 * itself, which is far too long to show, and would only be escaped to be unescaped again.
 */
function pick(
  result: Json,
  { select: expression, maxChars }: { select: string; maxChars: number },
): Done & { missed?: string; isData?: true } {
  const selection = select(contentsOf(result), expression);
  if ("missed" in selection) return selection;
  const { picked } = selection;
  let text = batched(written(picked));
  if (Number.isFinite(maxChars) && (kindOf(picked) === "array" || kindOf(picked) === "object")) {
    const bytes = bytesOf(text);
    const structured = Json.checked(bytes);
    const isTooLong = bytes.length > MAX_BYTES_PER_CHAR * maxChars;
    if (isTooLong && dataOf({ texts: [], structured, media: [], uris: [] }) === structured)
      return { bytes, isData: true };
    text = piecesOf(structured);
  }
  function* content(): Generator<string> {
    yield '[{"type":"text","text":';
    yield* quoted(text);
    yield "}]";
  }
  return { bytes: bytesOf(content()) };
}

/** Its `bytes` are the array of the media. It gives nothing for a result that is no longer than `fitsIn`. */
function summarise(
  result: Json,
  { fitsIn, maxChars }: { fitsIn: number; maxChars: number },
): Done & { summary?: Summary } {
  const contents = contentsOf(result);
  const { texts, structured, media, uris } = contents;
  // A host shows the model one or the other.
  const fits = (parts: Json[]): boolean => lengthOf(joined(parts, "")) <= fitsIn;
  if (fits(texts) && fits(structured ? [structured] : [])) return {};
  const { text, length } = pageOf(joined(documentOf(contents)), 0, PREVIEW_CHARS);
  const data = dataOf(contents);
  const isJson = data?.kind === "object" || data?.kind === "array";
  const preview = isJson ? shapeOf(data, Math.max(10, Math.min(PREVIEW_CHARS, (maxChars - HEADER_CHARS) / 2))) : text;
  const summary = { length, isJson, preview, uris: clipped(uris.join(", "), URIS_CHARS) };
  return { summary, bytes: Buffer.from(Json.array(media).text) };
}

/** `select`, then `grep`, then one page of what they leave. Gives nothing if the result is not for this reader. */
function read(stored: Json, reading: Reading): Done & { page?: Page; missed?: string; mayMiss?: boolean } {
  const sources = (stored.get("servers")?.value ?? []) as string[];
  if (sources.some((entry) => !reading.served.includes(entry))) return {};
  // Version 0.1.0 stored the contents already taken apart.
  const texts = stored.get("texts")?.items();
  const contents: Contents = texts
    ? { texts, structured: stored.get("structured"), media: [], uris: [] }
    : contentsOf(stored);
  const maxChars = Number(stored.get("maxChars")?.value ?? reading.maxChars);
  const selection = reading.select ? select(contents, reading.select) : undefined;
  if (selection && "missed" in selection) {
    const data = dataOf(contents) ?? contents.texts[0] ?? Json.of("");
    return { missed: `${selection.missed}. Its shape: ${shapeOf(data, Math.min(SHAPE_CHARS, maxChars / 2))}` };
  }
  const pieces = batched(selection ? written(selection.picked) : joined(documentOf(contents)));
  const { lines, mayMiss = false } = reading.grep ? grep(pieces, reading.grep) : {};
  const { offset = 0, limit = selection ? maxChars : DEFAULT_PAGE_CHARS } = reading;
  const room = Math.max(maxChars - TRAILER_CHARS - (mayMiss ? MAY_MISS_CHARS : 0), 1);
  return { page: pageOf(lines ? [lines.join("\n")] : pieces, offset, Math.min(limit, room)), mayMiss };
}

/** Its `bytes` are what a script's `call` resolves to, or with `isError` the message that it throws. */
function unwrap(result: Json, { isError }: { isError: boolean }): { bytes: Uint8Array; hasMedia: boolean } {
  const contents = contentsOf(result);
  const { texts, structured, media } = contents;
  const message = structured && lengthOf(joined(texts)) === 0 ? piecesOf(structured) : joined(texts);
  return { bytes: isError ? bytesOf(quoted(message)) : dataBytesOf(contents), hasMedia: media.length > 0 };
}

export interface Jobs {
  pick: typeof pick;
  summarise: typeof summarise;
  read: typeof read;
  unwrap: typeof unwrap;
}

export interface Order {
  job: keyof Jobs;
  options: { select?: string | undefined; grep?: string | undefined };
}

export function perform({ job, options }: Order, input: Json): Done {
  const jobs: Jobs = { pick, summarise, read, unwrap };
  return jobs[job](input, options as never);
}
