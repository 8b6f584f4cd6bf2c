import { parse as parseToml, stringify, TomlError } from "smol-toml";
import { type JsonNode, LocatedError, member, parseJsonc } from "../../config/jsonc.ts";
import type { EntryEdit, Format } from "./format.ts";

/** smol-toml keeps no comments and gives no positions, so the text is cut into statements here. */
export const TOML: Format = { parse, edit };

/** A table's header, a key with its value, or a line that has neither, and so no path. */
interface Statement {
  text: string;
  path: string[];
  isHeader: boolean;
  line: number;
}

/** Strings and comments are matched only so that what they hold is passed over. */
const TOKEN = /"""(?:\\[\s\S]|[^\\])*?"{3,5}|'''[\s\S]*?'{3,5}|"(?:\\.|[^"\\])*"|'[^']*'|#[^\n]*|[[\]{}=\n]|$/g;

function parse(text: string, file: string): JsonNode {
  const root = parseJsonc(JSON.stringify(valuesOf(text, file), bigAsText), file);
  const placed = new Set<JsonNode>();
  /** For each array of tables, the one that is being written. */
  const current = new Map<JsonNode, JsonNode | undefined>();
  for (const { path, line, isHeader } of statementsOf(text)) {
    let node: JsonNode | undefined = root;
    for (const [depth, key] of path.entries()) {
      node = member(node, key);
      if (node?.type === "array" && isHeader && depth === path.length - 1) {
        current.set(node, node.children[Number(current.get(node)?.key ?? -1) + 1]);
      }
      node = node && (current.get(node) ?? node);
      // A table has the line where it is first named.
      if (node && !placed.has(node)) node.line = line;
      if (node) placed.add(node);
    }
  }
  inheritLines(root);
  return root;
}

function edit(text: string, section: string[], edits: EntryEdit[]): string {
  const eol = text.includes("\r\n") ? "\r\n" : "\n";
  const sources = new Map(
    [...new Set(edits.map(({ source }) => source))].map((each) => [each, statementsOf(each ?? "")]),
  );
  let statements = statementsOf(text);
  const tables: string[] = [];
  for (const { name, value, source } of edits) {
    const path = [...section, name];
    statements = split(statements, path)[1];
    if (value === undefined) continue;
    const [copied] = split(sources.get(source) ?? [], path);
    const nested = path.reduceRight<unknown>((inner, key) => ({ [key]: inner }), value);
    tables.push((copied[0]?.isHeader ? textOf(copied) : stringify(nested).replaceAll("\n", eol)).trimEnd() + eol);
  }
  const rest = (text.startsWith("\uFEFF") ? "\uFEFF" : "") + textOf(statements);
  if (tables.length === 0) return rest;
  // At the end, where no key that follows can fall into a new table.
  const gap = rest.trim() === "" || rest.endsWith(eol + eol) ? "" : rest.endsWith("\n") ? eol : eol + eol;
  return rest + gap + tables.join(eol);
}

/** The statements of a table, with the comments among them and the blank lines after them, and all the others. */
function split(statements: Statement[], path: string[]): [own: Statement[], others: Statement[]] {
  const own: Statement[] = [];
  const others: Statement[] = [];
  let between: Statement[] = [];
  let isInside = false;
  for (const statement of statements) {
    if (statement.path.length === 0) {
      (isInside && between.length === 0 && statement.text.trim() === "" ? own : between).push(statement);
      continue;
    }
    const isOwn = path.every((key, depth) => statement.path[depth] === key);
    (isInside && isOwn ? own : others).push(...between);
    (isOwn ? own : others).push(statement);
    between = [];
    isInside = isOwn;
  }
  return [own, [...others, ...between]];
}

/** The text must be valid TOML. */
function statementsOf(source: string): Statement[] {
  const text = source.replace(/^\uFEFF/, "");
  const statements: Statement[] = [];
  let table: string[] = [];
  let key: string | undefined;
  let start = 0;
  let depth = 0;
  let line = 1;
  for (const { 0: token, index } of text.matchAll(TOKEN)) {
    if (token === "[" || token === "{") depth++;
    else if (token === "]" || token === "}") depth--;
    else if (token === "=") key ??= text.slice(start, index);
    if (depth > 0 || (token !== "\n" && token !== "")) continue;
    const written = text.slice(start, index + 1);
    const isHeader = written.trimStart().startsWith("[");
    if (isHeader) table = keysOf(written);
    const path = isHeader ? table : key === undefined ? [] : [...table, ...keysOf(`${key}=0`)];
    statements.push({ text: written, path, isHeader, line });
    line += written.split("\n").length - 1;
    start = index + 1;
    key = undefined;
  }
  return statements;
}

/** The keys in a header or an assignment, unquoted. */
function keysOf(statement: string): string[] {
  const keys: string[] = [];
  for (let value: unknown = parseToml(statement); typeof value === "object" && !Array.isArray(value); ) {
    const [key, inner] = Object.entries(value as object)[0] ?? [];
    if (key !== undefined) keys.push(key);
    value = inner;
  }
  return keys;
}

function valuesOf(text: string, file: string): unknown {
  try {
    return parseToml(text.replace(/^\uFEFF/, ""), { integersAsBigInt: "asNeeded" });
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    // The rest of the message quotes the file, which may hold secrets.
    throw new LocatedError({ file, line: error.line, column: error.column }, error.message.split("\n")[0] ?? "");
  }
}

function inheritLines(node: JsonNode): void {
  for (const child of node.children) {
    child.line = Math.max(child.line, node.line);
    inheritLines(child);
  }
}

function bigAsText(_key: string, value: unknown): unknown {
  return typeof value === "bigint" ? `${value}` : value;
}

function textOf(statements: Statement[]): string {
  return statements.map(({ text }) => text).join("");
}
