import { exactValue } from "../../wire/exact.ts";
import { Json } from "../../wire/json.ts";

/** A tool result, taken apart by what can be done with each piece. */
export interface Contents {
  /** The text of each block but the media. A block that has no text is given as JSON. */
  texts: string[];
  /** Images and audio, which cost few tokens for their size and are useless in part. */
  media: Json[];
  structured: Json | undefined;
}

/** The keys under which SDKs put a plain string, since structured content has to be an object. */
const WRAPPER_KEYS: readonly string[] = ["content", "result", "text"];

export function contentsOf(result: Json): Contents {
  const texts: string[] = [];
  const media: Json[] = [];
  for (const block of result.get("content")?.eachItem() ?? []) {
    const resource = block.get("resource");
    const kind = resource?.get("blob") ? resource.get("mimeType")?.string : block.get("type")?.string;
    if (/^(image|audio)\b/.test(kind ?? "")) media.push(block);
    else texts.push((resource ?? block).get("text")?.string ?? block.text);
  }
  const structured = result.get("structuredContent");
  const saysNothing =
    structured?.kind === "null" || (texts.length > 0 && structured?.size === 2 && structured.kind === "object");
  return { texts, media, structured: saysNothing ? undefined : structured };
}

/** What the result says: its structured content, else its text as JSON, else its text. */
export function dataOf(contents: Contents): Json {
  const { texts, structured } = contents;
  const wrapped = wrappedString(contents);
  if (structured && wrapped === undefined) return structured;
  const text = wrapped ?? texts.join("\n");
  // Some servers send a list as one block for each item.
  const items = wrapped === undefined && texts.length > 1 ? texts.map(Json.fromText) : [undefined];
  return Json.fromText(text) ?? (items.includes(undefined) ? Json.of(text) : Json.array(items));
}

/** All of it as one text, with nothing said twice. */
export function documentOf(contents: Contents): string {
  const { texts, structured } = contents;
  const text = texts.join("\n");
  if (!structured) return text;
  const other = wrappedString(contents) ?? structured.text;
  if (texts.length === 0) return other;
  const repeats = (each: string): boolean => each === other || isSameJson(Json.fromText(each), structured);
  return text === other || texts.some(repeats) ? text : `${text}\n${other}`;
}

/** The one string that the structured content is only a wrapper for. */
function wrappedString({ texts, structured }: Contents): string | undefined {
  const members = structured?.members();
  const [only] = members?.size === 1 ? members : [];
  const inner = only?.[1].string;
  if (!only || inner === undefined) return undefined;
  const holdsJson = /^\s*[[{]/.test(inner) && Json.fromText(inner) !== undefined;
  return WRAPPER_KEYS.includes(only[0]) || holdsJson || inner === texts.join("\n") ? inner : undefined;
}

function isSameJson(a: Json | undefined, b: Json): boolean {
  return a !== undefined && JSON.stringify(exactValue(a)) === JSON.stringify(exactValue(b));
}
