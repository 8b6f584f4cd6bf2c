import { type JsonNode, LocatedError, member } from "./jsonc.ts";
import { isFacadeSettings, readLayout } from "./layout.ts";
import { FACADE } from "./names.ts";

/** The entry that is served under this name. */
export function entryOf(root: JsonNode, name: string): JsonNode | undefined {
  return readLayout(root).entries.find((entry) => {
    if (name === FACADE) return isFacadeSettings(entry);
    const isSpare = member(entry, "disabled")?.text === "true" || member(entry, "enabled")?.text === "false";
    return entry.key === name && !isSpare;
  });
}

/** The keys that lead to an entry, for an edit. */
export function pathTo(root: JsonNode, entry: JsonNode): string[] {
  const section = root.children.find((child) => child.children.includes(entry));
  const parent = section ? member(root, section.key) : root;
  if (member(parent, entry.key) !== entry)
    throw new LocatedError(
      entry,
      `"${entry.key}" comes again further down; rename or remove one, so that it can be edited`,
    );
  return section ? [section.key, entry.key] : [entry.key];
}
