import { Json } from "../../wire/json.ts";
import { bytesOf, compact, isSameText, piecesOf, quoted } from "./pieces.ts";

/** A tool result, taken apart by what can be done with each piece. */
export interface Contents {
  /** The text of each block but the media, as a JSON string. A block that has no text stands for itself. */
  texts: Json[];
  /** Images and audio, which cost few tokens for their size and are useless in part. */
  media: Json[];
  structured: Json | undefined;
  /** The addresses of the resources among the blocks. */
  uris: string[];
}

/** The keys under which SDKs put a plain string, since structured content has to be an object. */
const WRAPPER_KEYS: readonly string[] = ["content", "result", "text"];
const MAY_BE_JSON = /^\s*([[{"\d-]|true|false|null|$)/;
const REMEMBERED_BYTES = 4096;

const parsed = new WeakMap<Json, Json | undefined>();

export function contentsOf(result: Json): Contents {
  const contents: Contents = { texts: [], media: [], structured: undefined, uris: [] };
  for (const block of result.get("content")?.eachItem() ?? []) {
    const resource = block.get("resource");
    const kind = resource?.get("blob") ? resource.get("mimeType")?.string : block.get("type")?.string;
    const text = (resource ?? block).get("text");
    const uri = resource?.get("uri")?.string;
    if (uri) contents.uris.push(uri);
    if (/^(image|audio)\b/.test(kind ?? "")) contents.media.push(block);
    else contents.texts.push(text?.kind === "string" ? text : block);
  }
  const structured = result.get("structuredContent");
  const saysNothing =
    structured?.kind === "null" ||
    (contents.texts.length > 0 && structured?.size === 2 && structured.kind === "object");
  return { ...contents, structured: saysNothing ? undefined : structured };
}

/** What the result says: its structured content, else its text as JSON. Undefined if it is only text. */
export function dataOf(contents: Contents): Json | undefined {
  const { texts, structured } = contents;
  const wrapped = wrappedString(contents);
  if (structured && !wrapped) return structured;
  const only = wrapped ?? (texts.length === 1 ? texts[0] : undefined);
  if (only) return jsonIn(only);
  const whole = parse(() => joined(texts));
  if (whole || texts.length === 0 || !texts.every(jsonIn)) return whole;
  // Some servers send a list as one block for each item.
  return parse(function* () {
    yield "[";
    yield* joined(texts, ",");
    yield "]";
  });
}

/** The same as JSON text, in which plain text is a string. */
export function dataBytesOf(contents: Contents): Buffer {
  const wrapped = wrappedString(contents);
  return dataOf(contents)?.bytes ?? bytesOf(quoted(joined(wrapped ? [wrapped] : contents.texts)));
}

/** The parts that make all of it as one text, with nothing said twice. */
export function documentOf(contents: Contents): Json[] {
  const { texts, structured } = contents;
  if (!structured) return texts;
  const other = wrappedString(contents) ?? structured;
  const repeats = (text: Json): boolean => {
    if (isSameText(piecesOf(text), piecesOf(other))) return true;
    const json = jsonIn(text);
    return json !== undefined && isSameText(respelt(json), respelt(structured));
  };
  const isSaid = texts.some(repeats) || (texts.length > 1 && isSameText(joined(texts), piecesOf(other)));
  return isSaid ? texts : [...texts, other];
}

export function* joined(texts: Json[], separator = "\n"): Generator<string> {
  for (const [index, text] of texts.entries()) {
    if (index > 0) yield separator;
    yield* piecesOf(text);
  }
}

/** The value that a text holds, if it is JSON. */
export function jsonIn(text: Json): Json | undefined {
  const json = parsed.has(text) ? parsed.get(text) : parse(() => piecesOf(text));
  // A result may have a block for each of a million rows.
  if (text.size > REMEMBERED_BYTES) parsed.set(text, json);
  return json;
}

export function startsAsContainer(text: Json): boolean {
  const [first = ""] = piecesOf(text);
  return /^\s*[[{]/.test(first);
}

function parse(pieces: () => Iterable<string>): Json | undefined {
  const [first = ""] = pieces();
  try {
    return MAY_BE_JSON.test(first) ? Json.parse(bytesOf(pieces()), 0) : undefined;
  } catch {
    return undefined;
  }
}

/** Python writes 1.0 in the text where its structured content has 1. */
function* respelt(json: Json): Generator<string> {
  for (const piece of compact(json)) yield piece.replace(/(?<=\d)\.0(?=[,\]}]|$)/g, "");
}

/** The one string that the structured content is only a wrapper for. */
function wrappedString({ texts, structured }: Contents): Json | undefined {
  const [only, second] = structured?.eachMember() ?? [];
  if (!structured || !only || second || only[1].kind !== "string") return undefined;
  // By `get`, it is the same value each time, and so is parsed once.
  const inner = structured.get(only[0]) as Json;
  const isWrapper =
    WRAPPER_KEYS.includes(only[0]) ||
    (startsAsContainer(inner) && jsonIn(inner) !== undefined) ||
    isSameText(piecesOf(inner), joined(texts));
  return isWrapper ? inner : undefined;
}
