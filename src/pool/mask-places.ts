import { spend } from "../config/mask-effort.ts";
import { Json } from "../wire/json.ts";
import { OPEN_ARRAY, OPEN_OBJECT, QUOTE, skipSpace, skipString, TO_CLOSER } from "../wire/scan.ts";

/**
 * Who chose the keys of an object: the protocol or JSON Schema, the server for this object alone (as in a schema's
 * `properties`), or the server at every depth (as in an error's `data`).
 */
export type Place = "protocol" | "names" | "free";

/** What the text of a key, or of a value under `key`, becomes. */
export type Rewrite = (text: string, key: string | undefined, place: Place) => string;

const COLON = 0x3a;
const STEPS_PER_STRING = 10;

export const SCHEMA_MAPS: ReadonlySet<string> = new Set(
  "properties patternProperties $defs definitions dependentRequired dependentSchemas dependencies".split(" "),
);
const FREE = /^(data|default|examples?|const|enum|_meta|experimental|metadata|input|structuredContent|x-.*)$/;
/** What the protocol and its extensions put into `_meta` and into an error's `data`. */
const RESERVED =
  /^(io\.modelcontextprotocol\/.*|ui(\/.*)?|progressToken|elicitations|requiredCapabilities|supported|requested)$/;

interface Container {
  isArray: boolean;
  place: Place;
  /** The latest key of an object, or the key under which an array stands. */
  key: string;
}

/** Rewrites the strings and keys at any depth. All else keeps its bytes, unless `rewriteBetween` changes it. */
export function rewritten(json: Json, rewrite: Rewrite, rewriteBetween?: (text: string, place: Place) => string): Json {
  const bytes = Buffer.from(json.text);
  let output = "";
  let copied = 0;
  const put = (start: number, end: number, text: string): void => {
    output += bytes.toString("utf8", copied, start) + text;
    copied = end;
  };
  const outer: Container[] = [];
  let inner: Container = { isArray: true, place: "protocol", key: "" };
  for (let end = 0; ; ) {
    const start = bytes.indexOf(QUOTE, end);
    const stop = start < 0 ? bytes.length : start;
    spend(STEPS_PER_STRING + stop - end);
    if (rewriteBetween) {
      const between = bytes.toString("latin1", end, stop);
      const changed = rewriteBetween(between, placeBelow(inner));
      if (changed !== between) put(end, stop, changed);
    }
    if (start < 0) break;
    for (let at = end; at < start; at++) {
      const byte = bytes[at];
      if (byte === OPEN_OBJECT + TO_CLOSER || byte === OPEN_ARRAY + TO_CLOSER) inner = outer.pop() ?? inner;
      if (byte !== OPEN_OBJECT && byte !== OPEN_ARRAY) continue;
      outer.push(inner);
      const isArray = byte === OPEN_ARRAY;
      inner = isArray ? { ...inner, isArray } : { isArray, place: placeBelow(inner), key: "" };
    }
    end = skipString(bytes, start);
    const literal = bytes.toString("utf8", start, end);
    const text: string = literal.includes("\\") ? JSON.parse(literal) : literal.slice(1, -1);
    const isKey = bytes[skipSpace(bytes, end)] === COLON;
    if (isKey) inner.key = text;
    const place = isKey && inner.place === "free" && RESERVED.test(text) ? "protocol" : inner.place;
    const changed = rewrite(text, isKey ? undefined : inner.key, place);
    if (changed !== text) put(start, end, JSON.stringify(changed));
  }
  return copied === 0 ? json : Json.parse(output + bytes.toString("utf8", copied));
}

/** The place of an object that stands under the container's key. */
function placeBelow({ place, key, isArray }: Container): Place {
  if (place === "names") return "protocol";
  if (place === "free") return RESERVED.test(key) ? "protocol" : "free";
  if (SCHEMA_MAPS.has(key) && !isArray) return "names";
  return FREE.test(key) ? "free" : "protocol";
}
