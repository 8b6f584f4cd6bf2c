import { randomUUID } from "node:crypto";
import { parseTree } from "jsonc-parser";
import { editJsonc } from "../../config/edit.ts";
import { parseJsonc } from "../../config/jsonc.ts";
import { childOf } from "../../config/splice.ts";
import type { EntryEdit, Format } from "./format.ts";

export const JSONC: Format = { parse: parseJsonc, edit };

/** Works on the section alone, since the rest of the file may be megabytes of a host's history. */
function edit(text: string, section: string[], edits: EntryEdit[]): string {
  const found = cut(text, section);
  if (!found?.[1].startsWith("{"))
    return edit(editJsonc(text, [{ path: section, value: {} }], "the file"), section, edits);
  const [before, written, after] = found;
  // The section's first line, as far as it sets the indentation and the line ends of what is added.
  const lead =
    (text.includes("\r\n") ? "\r\n" : "\n") + (/^[ \t]*/.exec(before.slice(before.lastIndexOf("\n") + 1))?.[0] ?? "");
  const sources = new Map(
    [...new Set(edits.map(({ source }) => source))].map((source) => [
      source,
      membersOf(source && cut(source, section)?.[1]),
    ]),
  );
  const copies = new Map<string, string>();
  const settings = edits.map(({ name, value, source }) => {
    const copied = sources.get(source)?.get(name);
    const placeholder = randomUUID();
    if (copied) copies.set(`"${placeholder}"`, copied);
    return { path: [name], value: copied ? placeholder : value };
  });
  const part = editJsonc(lead + written, settings, "the file").replace(
    /"[\w-]{36}"/g,
    (word) => copies.get(word) ?? word,
  );
  return before + part.slice(lead.length) + after;
}

/** The text of each value in an object, by its key. */
function membersOf(object = ""): Map<string, string> {
  const members = parseTree(object, [], { allowTrailingComma: true })?.children ?? [];
  return new Map(
    members.flatMap(({ children: [key, value] = [] }) =>
      key && value ? [[key.value, object.slice(value.offset, value.offset + value.length)]] : [],
    ),
  );
}

/** The text of the value at a path, and all that comes before and after it. */
function cut(text: string, path: string[]): [before: string, value: string, after: string] | undefined {
  // The BOM is replaced by a space, so that offsets stay the same.
  let node = parseTree(text.replace(/^\uFEFF/, " "), [], { allowTrailingComma: true });
  for (const key of path) node = node && childOf(node, key);
  if (!node) return undefined;
  const end = node.offset + node.length;
  return [text.slice(0, node.offset), text.slice(node.offset, end), text.slice(end)];
}
