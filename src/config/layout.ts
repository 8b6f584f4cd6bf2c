import { firstFew } from "../text/count.ts";
import { isSlipOf, nearest } from "../text/nearest.ts";
import { duplicateKey, membersOf, readFields, unknownKey } from "./fields.ts";
import { isUnwrapped } from "./host-entry.ts";
import { type JsonNode, Mistake, member, remarkAt } from "./jsonc.ts";
import { type Settings, settingFields } from "./schema.ts";

/** The name of the built-in server, in any letter case. */
export const FACADE = "facade";

const POLICY_KEYS = ["allow", "deny", "confirm", "readOnly"];
const MAX_NAMED_KEYS = 8;

/** What the top level of a config holds. */
export interface Layout {
  defaults: Settings;
  /** Every entry, in the file's order, duplicates too. */
  entries: JsonNode[];
  isHostFile: boolean;
  warnings: string[];
}

/** Sorts the top level into defaults and entries. It throws for a mistake that would affect every server. */
export function readLayout(root: JsonNode): Layout {
  if (root.type !== "object") throw new Mistake(root, "the config must be an object, with one key for each server");
  const isHostFile = root.children.some(isSection);
  const entries: JsonNode[] = [];
  const ignored: JsonNode[] = [];
  let defaults: JsonNode | undefined;

  function place(node: JsonNode, mayBeHostSetting: boolean): void {
    if (node.key === "$schema") return;
    if (node.key === "$defaults") {
      if (defaults) throw duplicateKey(node, defaults);
      defaults = node;
      return;
    }
    const isServer = member(node, "upstream") !== undefined || isUnwrapped(node);
    if (!isServer) refuseStrayPolicy(node);
    if (mayBeHostSetting && !isServer && node.key.toLowerCase() !== FACADE) ignored.push(node);
    else if (node.key.startsWith("$")) throw unknownKey(node, ["$defaults", "$schema"]);
    else entries.push(node);
  }

  for (const node of root.children) {
    if (isSection(node)) for (const child of membersOrDuplicates(node)) place(child, false);
    else place(node, isHostFile);
  }
  return {
    defaults: defaults ? readFields(membersOf(defaults), settingFields) : {},
    entries,
    isHostFile,
    warnings: warningsFor(root, entries, ignored),
  };
}

/** `servers` is also a fair name for a server. */
function isSection(node: JsonNode): boolean {
  if (node.key === "mcpServers") return true;
  return node.key === "servers" && !member(node, "upstream") && !isUnwrapped(node);
}

/** A name that comes twice costs only that server, so it is not refused here. */
function membersOrDuplicates(section: JsonNode): JsonNode[] {
  if (section.type === "object" || section.type === "null") return section.children;
  throw new Mistake(section, `"${section.key}" must be an object, with one key for each server`);
}

/** Rules that were meant for every server must not pass as one broken or ignored entry. */
function refuseStrayPolicy(node: JsonNode): void {
  if (
    nearest(node.key, ["$defaults"], 1).length > 0 &&
    node.children.some(({ key }) => Object.hasOwn(settingFields, key))
  ) {
    throw unknownKey(node, ["$defaults"]);
  }
  if (node.type !== "object" && POLICY_KEYS.some((key) => isSlipOf(node.key, key))) {
    throw new Mistake(node, `${JSON.stringify(node.key)} belongs in a server's entry, or in "$defaults"`);
  }
}

function warningsFor(root: JsonNode, entries: JsonNode[], ignored: JsonNode[]): string[] {
  const warnings = entries.length === 0 ? [remarkAt(root, "the config has no servers")] : [];
  if (ignored[0]) {
    const named = firstFew(
      ignored.map(({ key }) => JSON.stringify(key)),
      MAX_NAMED_KEYS,
    );
    warnings.push(remarkAt(ignored[0], `ignored at the top level: ${named}`));
  }
  return warnings;
}
