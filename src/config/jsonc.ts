import { isUtf8 } from "node:buffer";
import { readFileSync, statSync } from "node:fs";
import { printParseErrorCode, visit } from "jsonc-parser";
import { ConfigError } from "./error.ts";

// Roomy, because a host may keep its history in the same file as its servers.
const MAX_MIB = 32;
const MAX_VALUES = 1_000_000;
const MAX_DEPTH = 64;

/** A value as it stands in its file. Unlike a parsed object, it keeps key order and duplicate keys. */
export interface JsonNode {
  type: "object" | "array" | "string" | "number" | "boolean" | "null";
  /** A member's key, or an item's index. */
  key: string;
  /** A string's value; another scalar as written, so that `1.10` and long ids keep their digits. */
  text: string;
  children: JsonNode[];
  file: string;
  /** From 1. A member's position is that of its key. */
  line: number;
  column: number;
}

/** A ConfigError at a place in a file. */
export class LocatedError extends ConfigError {
  readonly place: Place;
  readonly reason: string;

  constructor(place: Place, reason: string) {
    super(`${place.file}:${place.line}:${place.column}: ${reason}`);
    this.place = place;
    this.reason = reason;
  }
}

export type Place = Pick<JsonNode, "file" | "line" | "column">;

/** Reads JSON that may have comments, trailing commas and a BOM. A file with no value reads as `{}`. */
export function readJsonc(file: string): JsonNode {
  return parseJsonc(readText(file), file);
}

/** Refuses bytes that are not UTF-8, since they could not be written back as they came. */
export function readText(file: string, bytes: Buffer = readBytes(file)): string {
  const text = bytes.toString("utf8");
  if (isUtf8(bytes)) return text;
  const lines = text.slice(0, text.indexOf("\uFFFD")).split("\n");
  const place = { file, line: lines.length, column: (lines.at(-1) ?? "").length + 1 };
  throw new LocatedError(place, "the file is not UTF-8; save it with that encoding");
}

/** Stops at the first mistake. Messages never quote the text, which may hold secrets. */
export function parseJsonc(source: string, file: string): JsonNode {
  const text = source.startsWith("\uFEFF") ? source.slice(1) : source;
  const open: JsonNode[] = [];
  let root: JsonNode = { type: "object", key: "", text: "", children: [], file, line: 1, column: 1 };
  let key = "";
  let keyLine = 0;
  let keyColumn = 0;
  let count = 0;

  function add(type: JsonNode["type"], value: string, line: number, column: number): JsonNode {
    const parent = open[open.length - 1];
    const isMember = parent?.type === "object";
    const node: JsonNode = {
      type,
      key: isMember ? key : `${parent?.children.length ?? ""}`,
      text: value,
      children: [],
      file,
      line: (isMember ? keyLine : line) + 1,
      column: (isMember ? keyColumn : column) + 1,
    };
    if (++count > MAX_VALUES) throw new LocatedError(node, `the file holds more than ${MAX_VALUES} values`);
    if (parent) parent.children.push(node);
    else root = node;
    return node;
  }

  function begin(node: JsonNode): void {
    if (open.push(node) > MAX_DEPTH) throw new LocatedError(node, `values are nested more than ${MAX_DEPTH} deep`);
  }

  visit(
    text,
    {
      onObjectBegin: (_offset, _length, line, column) => begin(add("object", "", line, column)),
      onArrayBegin: (_offset, _length, line, column) => begin(add("array", "", line, column)),
      onObjectEnd: () => open.pop(),
      onArrayEnd: () => open.pop(),
      onObjectProperty(name, _offset, _length, line, column) {
        key = name;
        keyLine = line;
        keyColumn = column;
      },
      onLiteralValue(value: unknown, offset, length, line, column) {
        const type = value === null ? "null" : (typeof value as "string" | "number" | "boolean");
        add(type, typeof value === "string" ? value : text.slice(offset, offset + length), line, column);
      },
      onError(code, offset, _length, line, column) {
        const cause = syntaxCause(printParseErrorCode(code), text.charAt(offset));
        throw new LocatedError({ file, line: line + 1, column: column + 1 }, cause);
      },
    },
    { allowTrailingComma: true, allowEmptyContent: true },
  );
  return root;
}

/** An object's member. Of duplicates the last counts, as it does for `JSON.parse`. */
export function member(node: JsonNode | undefined, key: string): JsonNode | undefined {
  return node?.type === "object" ? node.children.findLast((child) => child.key === key) : undefined;
}

/** The plain value. With `asText`, numbers and booleans are strings, as written. */
export function plainValue(node: JsonNode, asText = false): unknown {
  if (node.type === "array") return node.children.map((child) => plainValue(child, asText));
  if (node.type === "object") {
    return Object.fromEntries(node.children.map((child) => [child.key, plainValue(child, asText)]));
  }
  return node.type === "string" || (asText && node.type !== "null") ? node.text : JSON.parse(node.text);
}

/** `file:line: remark`, the form of every message that doesn't stop the program. */
export function remarkAt(place: Place, remark: string): string {
  return `${place.file}:${place.line}: ${remark}`;
}

function readBytes(file: string): Buffer {
  let cause: string;
  try {
    const stats = statSync(file);
    if (stats.isFile() && stats.size <= MAX_MIB * 2 ** 20) return readFileSync(file);
    cause = stats.isFile() ? `the file is larger than ${MAX_MIB} MiB` : "not a regular file";
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    cause = code === "ENOENT" ? "no such file" : `cannot be read (${message})`;
  }
  throw new ConfigError(`${file}: ${cause}`);
}

function syntaxCause(code: ReturnType<typeof printParseErrorCode>, found: string): string {
  switch (code) {
    case "InvalidSymbol":
      if (/['‘’“”]/.test(found)) return 'strings need straight double quotes (")';
      if (found === "`") return "a backtick is not JSON; remove the Markdown fence, or use double quotes";
      if (found === "#") return "comments start with //, not #";
      if (/[ -~]/.test(found)) return "unexpected text; keys and strings need double quotes";
      return `unexpected character U+${found.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}`;
    case "InvalidEscapeCharacter":
    case "InvalidUnicode":
      return "invalid escape in a string; write each backslash of a path as \\\\, or use /";
    case "InvalidCharacter":
      return "a string holds a tab or another control character; write it as an escape such as \\t";
    case "EndOfFileExpected":
      return "text follows the end of the top-level value; check that the braces match";
    case "CommaExpected":
      return "a comma is missing before this";
    default:
      // The other names read well as words: "CloseBraceExpected".
      return code.replace(/\B[A-Z]/g, " $&").toLowerCase();
  }
}
