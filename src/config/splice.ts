import { createScanner, getNodeValue, type Node, parseTree } from "jsonc-parser";
import { ConfigError } from "./error.ts";

// jsonc-parser's own `modify` drops or moves the comments beside an edit, and reformats the lines around it.

export type JsonPath = (string | number)[];

interface Style {
  newline: string;
  /** One level of indentation; empty in a file that is all on one line. */
  step: string;
}

/** Sets the value at a path, making the objects on the way. `undefined` removes it; the index -1 appends to a list. */
export interface Edit {
  path: JsonPath;
  value: unknown;
}

type Member = [key: string | number, value: unknown];

/** Valid JSONC text after the edits. A run of additions to one object or list, or of removals from it, takes one parse. */
export function spliceJsonc(text: string, edits: Edit[], file: string): string {
  const runs: Edit[][] = [];
  const kindOf = ({ path, value }: Edit): string => JSON.stringify([path.slice(0, -1), value === undefined]);
  for (const edit of edits) {
    const run = runs.at(-1);
    if (run?.[0] && kindOf(run[0]) === kindOf(edit)) run.push(edit);
    else runs.push([edit]);
  }
  const oneByOne = (before: string, run: Edit[]): string =>
    run.reduce((now, { path, value }) => spliceOne(now, path, value, file), before);
  return runs.reduce((now, run) => (run.length > 1 && spliceRun(now, run)) || oneByOne(now, run), text);
}

/** Undefined if the edits do more than add to, or remove from, an object or list that is there. */
function spliceRun(text: string, run: Edit[]): string | undefined {
  const root = parseTree(text, [], { allowTrailingComma: true });
  const parent = run[0]?.path.slice(0, -1).reduce<Node | undefined>((node, key) => node && childOf(node, key), root);
  const members = run.map(({ path, value }): Member => [path.at(-1) ?? "", value]);
  const fits = ([key]: Member): boolean => parent?.type === (typeof key === "string" ? "object" : "array");
  if (!root || !parent?.children || run[0]?.path.length === 0 || !members.every(fits)) return undefined;
  const keys = new Set(members.map(([key]) => key));
  const named = parent.type === "object" ? parent.children.filter((each) => keys.has(each.children?.[0]?.value)) : [];
  if (run[0]?.value !== undefined) {
    const areNew = parent.type === "array" ? keys.size === 1 && keys.has(-1) : keys.size === run.length && !named[0];
    return areNew ? appended(text, parent, members, styleOf(text, root)) : undefined;
  }
  const items = parent.type === "array" ? [...parent.children] : [];
  const gone = [...named, ...members.flatMap(([key]) => (Number(key) >= 0 ? items.splice(Number(key), 1) : []))];
  // From the end, so that the offsets of the others stay right.
  return gone.sort((a, b) => b.offset - a.offset).reduce(removed, text);
}

function spliceOne(text: string, path: JsonPath, value: unknown, file: string): string {
  const root = parseTree(text, [], { allowTrailingComma: true });
  if (!root) {
    const newline = newlineOf(text);
    const gap = text === "" || text.endsWith("\n") ? "" : newline;
    return value === undefined ? text : spliceOne(`${text}${gap}{}${newline}`, path, value, file);
  }
  const style = styleOf(text, root);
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
    return appended(text, node, [[key, nested(path.slice(depth + 1), value)]], style);
  }
  if (value !== undefined) return replaced(text, node, value, style);
  if (node.parent?.type !== "property") return removed(text, node);
  // An earlier duplicate of the key would take its place.
  return spliceOne(removed(text, node.parent), path, undefined, file);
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

function appended(text: string, parent: Node, members: Member[], style: Style): string {
  const label = (key: string | number): string =>
    typeof key === "string" ? `${JSON.stringify(key)}:${style.step && " "}` : "";
  const last = parent.children?.at(-1);
  const closer = endOf(parent) - 1;
  const isInline = last ? !text.slice(parent.offset, last.offset).includes("\n") : !style.step;
  if (isInline) {
    const at = last ? endOf(last) : parent.offset + 1;
    const comma = `,${style.step && " "}`;
    return spliced(
      text,
      at,
      at,
      (last ? comma : "") + members.map(([key, value]) => label(key) + JSON.stringify(value)).join(comma),
    );
  }
  const outer = indentAt(text, parent.offset);
  const indent = last ? indentAt(text, last.offset) : outer + style.step;
  const hasTrailingComma = last && commaAfter(text, last) !== undefined;
  // After the comments too, which belong to what is there already.
  const at = text.slice(0, closer).trimEnd().length;
  const lineEnd = text.slice(at, closer).search(/\r?\n/);
  const lines = members.map(([key, value]) => style.newline + indent + label(key) + written(value, indent, style));
  const line = lines.join(",") + (hasTrailingComma ? "," : "");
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

function styleOf(text: string, root: Node): Style {
  return { newline: newlineOf(text), step: stepOf(text, root) };
}

function newlineOf(text: string): string {
  return text.includes("\r\n") ? "\r\n" : "\n";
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
