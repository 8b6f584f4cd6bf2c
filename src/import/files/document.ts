import { existsSync, readFileSync, statSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { ConfigError } from "../../config/error.ts";
import { type JsonNode, LocatedError, member, plainValue, readText } from "../../config/jsonc.ts";
import type { Format } from "./format.ts";
import { JSONC } from "./jsonc.ts";
import { TOML } from "./toml.ts";

export type Values = Record<string, unknown>;

/** A host's file: its exact text, and that text parsed. */
export interface Document {
  file: string;
  text: string;
  root: JsonNode;
}

/** What becomes of one entry: it is removed, set to a value, or set to what it is in another document. */
export type Change = { name: string; value?: Values; from?: Document };

export function readDocument(file: string): Document {
  if (!statSync(file).isFile()) throw new ConfigError(`${file}: not a regular file`);
  return documentOf(file, readText(file, readFileSync(file)));
}

/** A file that is not there reads as an empty one. */
export function readOrEmpty(file: string): Document {
  return existsSync(file) ? readDocument(file) : documentOf(file, "");
}

export function documentOf(file: string, text: string): Document {
  return { file, text, root: formatOf(file).parse(text, file) };
}

export function nodeAt(node: JsonNode | undefined, path: string[]): JsonNode | undefined {
  return path.reduce(member, node);
}

/** The members or items at a path. */
export function childrenAt(node: JsonNode | undefined, ...path: string[]): JsonNode[] {
  return nodeAt(node, path)?.children ?? [];
}

export function valueAt(document: Document, path: string[]): unknown {
  const node = nodeAt(document.root, path);
  return node && plainValue(node);
}

/** The text after the changes to a section. It parses the result, and throws if anything else has changed. */
export function editedText(document: Document, section: string[], changes: Change[]): string {
  const format = formatOf(document.file);
  const expected = plainValue(document.root) as Values;
  const entries = new Map(Object.entries(takeSection(expected, section)));
  const edits = changes.map(({ name, value, from }) => ({
    name,
    value: from ? valueAt(from, [...section, name]) : value,
    source: from?.text,
  }));
  for (const { name, value } of edits) {
    if (value === undefined) entries.delete(name);
    else entries.set(name, JSON.parse(JSON.stringify(value)));
  }
  const text = format.edit(document.text, section, edits);
  const actual = plainValue(format.parse(text, document.file)) as Values;
  const isAsAsked = isDeepStrictEqual(takeSection(actual, section), Object.fromEntries(entries));
  if (isAsAsked && isDeepStrictEqual(actual, expected)) return text;
  const place = nodeAt(document.root, section) ?? document.root;
  throw new LocatedError(place, `"${section.join(".")}" is laid out in a way that cannot be edited safely`);
}

/** Takes the section out of a value, with any parent that this leaves empty. */
function takeSection(parent: Values, [key = "", ...rest]: string[]): Values {
  const child = (parent[key] ?? {}) as Values;
  const section = rest.length > 0 ? takeSection(child, rest) : child;
  if (rest.length === 0 || Object.keys(child).length === 0) delete parent[key];
  return section;
}

function formatOf(file: string): Format {
  return file.toLowerCase().endsWith(".toml") ? TOML : JSONC;
}
