import { createScanner, getNodeValue, type Node, parseTree } from "jsonc-parser";
import { ConfigError } from "./error.ts";

// jsonc-parser's own `modify` drops or moves the comments beside an edit, and reformats the lines around it.

export type JsonPath = (string | number)[];

interface Style {
  newline: string;
  /** One level of indentation; empty in a file that is all on one line. */
  step: string;
}

/** Valid JSONC text with the value at `path` set, or removed if it is undefined. */
export function spliceJsonc(text: string, path: JsonPath, value: unknown, file: string): string {
  const newline = text.includes("\r\n") ? "\r\n" : "\n";
  const root = parseTree(text, [], { allowTrailingComma: true });
  if (!root) {
    const gap = text === "" || text.endsWith("\n") ? "" : newline;
    return value === undefined ? text : spliceJsonc(`${text}${gap}{}${newline}`, path, value, file);
  }
  const style = { newline, step: stepOf(text, root) };
  let node = root;
  for (const [depth, key] of path.entries()) {
    const child = childOf(node, key);
    if (child) {
      node = child;
      continue;
    }
    if (value === undefined) return text;
    if (node.type === "null") return replaced(text, node, nested(path.slice(depth), value), style);
    const wanted = typeof key === "string" ? "object" : "array";
    if (node.type !== wanted)
      throw new ConfigError(`${file}: ${path.slice(0, depth).join(".") || "the top level"} is not an ${wanted}`);
    return appended(text, node, key, nested(path.slice(depth + 1), value), style);
  }
  if (value !== undefined) return replaced(text, node, value, style);
  if (node.parent?.type !== "property") return removed(text, node);
  // An earlier duplicate of the key would take its place.
  return spliceJsonc(removed(text, node.parent), path, undefined, file);
}

/** Of duplicate keys the last counts, as it does for `JSON.parse`. */
export function childOf({ type, children = [] }: Node, key: string | number): Node | undefined {
  if (typeof key === "number") return type === "array" ? children[key] : undefined;
  return type === "object" ? children.findLast((each) => each.children?.[0]?.value === key)?.children?.[1] : undefined;
}

function nested(path: JsonPath, value: unknown): unknown {
  return path.reduceRight((inner, key) => (typeof key === "string" ? { [key]: inner } : [inner]), value);
}

function replaced(text: string, node: Node, value: unknown, style: Style): string {
  if (JSON.stringify(getNodeValue(node)) === JSON.stringify(value)) return text;
  return spliced(text, node.offset, endOf(node), written(value, indentAt(text, node.offset), style));
}

function appended(text: string, parent: Node, key: string | number, value: unknown, style: Style): string {
  const label = typeof key === "string" ? `${JSON.stringify(key)}:${style.step && " "}` : "";
  const last = parent.children?.at(-1);
  const closer = endOf(parent) - 1;
  const isInline = last ? !text.slice(parent.offset, last.offset).includes("\n") : !style.step;
  if (isInline) {
    const at = last ? endOf(last) : parent.offset + 1;
    return spliced(text, at, at, `${last ? `,${style.step && " "}` : ""}${label}${JSON.stringify(value)}`);
  }
  const outer = indentAt(text, parent.offset);
  const indent = last ? indentAt(text, last.offset) : outer + style.step;
  const hasTrailingComma = last && commaAfter(text, last) !== undefined;
  // After the comments too, which belong to what is there already.
  const at = text.slice(0, closer).trimEnd().length;
  const lineEnd = text.slice(at, closer).search(/\r?\n/);
  const line = `${style.newline}${indent}${label}${written(value, indent, style)}${hasTrailingComma ? "," : ""}`;
  const added =
    lineEnd >= 0
      ? spliced(text, at + lineEnd, at + lineEnd, line)
      : spliced(text, at, last ? at : closer, last ? line : line + style.newline + outer);
  return last && !hasTrailingComma ? spliced(added, endOf(last), endOf(last), ",") : added;
}

function removed(text: string, node: Node): string {
  const { parent } = node;
  if (!parent) throw new ConfigError("the top level cannot be removed");
  const siblings = parent.children ?? [];
  const previous = siblings[siblings.indexOf(node) - 1];
  const comma = commaAfter(text, node);
  const head = text.slice(0, node.offset);
  const tail = (comma === undefined ? text : spliced(text, comma, comma + 1, "")).slice(endOf(node));
  if (head.trimEnd().length === parent.offset + 1 && /^\s*[\]}]/.test(tail)) return head.trimEnd() + tail.trimStart();
  const lineStart = head.lastIndexOf("\n") + 1;
  const startsLine = head.slice(lineStart).trim() === "";
  const restOfLine = /^[ \t]*\r?\n/.exec(tail)?.[0];
  let rest: string;
  if (startsLine && restOfLine) rest = head.slice(0, lineStart) + tail.slice(restOfLine.length);
  else rest = startsLine || !previous ? head + tail.replace(/^[ \t]+/, "") : head.trimEnd() + tail;
  const stranded = comma === undefined && previous ? commaAfter(text, previous) : undefined;
  return stranded === undefined ? rest : spliced(rest, stranded, stranded + 1, "");
}

function commaAfter(text: string, node: Node): number | undefined {
  const scanner = createScanner(text, true);
  scanner.setPosition(endOf(node));
  scanner.scan();
  return text[scanner.getTokenOffset()] === "," ? scanner.getTokenOffset() : undefined;
}

function stepOf(text: string, root: Node): string {
  const [first] = root.children ?? [];
  if (first && !text.slice(root.offset, endOf(root)).includes("\n")) return "";
  return (first && indentAt(text, first.offset).slice(indentAt(text, root.offset).length)) || "  ";
}

function indentAt(text: string, offset: number): string {
  return /^[ \t]*/.exec(text.slice(text.lastIndexOf("\n", offset) + 1, offset))?.[0] ?? "";
}

function written(value: unknown, indent: string, { newline, step }: Style): string {
  return JSON.stringify(value, null, step).replaceAll("\n", newline + indent);
}

function endOf(node: Node): number {
  return node.offset + node.length;
}

function spliced(text: string, from: number, to: number, insert: string): string {
  return text.slice(0, from) + insert + text.slice(to);
}
