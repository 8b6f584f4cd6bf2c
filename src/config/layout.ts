import { firstFew } from "../text/count.ts";
import { isSlipOf, nearest } from "../text/nearest.ts";
import { duplicateKey, membersOf, readFields, unknownKey } from "./fields.ts";
import { isUnwrapped } from "./host-entry.ts";
import { type JsonNode, LocatedError, member, remarkAt } from "./jsonc.ts";
import { FACADE } from "./names.ts";
import { profileFields, type Settings, settingFields } from "./schema.ts";
import type { Profile } from "./types.ts";

const SPECIAL_KEYS = ["$defaults", "$profiles", "$serve"];
const POLICY_KEYS = ["allow", "deny", "confirm", "readOnly"];
/** Where OpenCode and Zed keep their servers. */
const IMPORTED_SECTIONS = ["mcp", "context_servers"];
export const NEEDS_IMPORT =
  'this is a host\'s own file, which cannot serve as the config; "mcp-facade import" reads it';
const MAX_NAMED_KEYS = 8;

/** What the top level of a config holds. */
export interface Layout {
  defaults: Settings;
  /** The value of `$profiles`. */
  profiles: JsonNode | undefined;
  /** The value of `$serve`. */
  serve: JsonNode | undefined;
  /** Every entry, in the file's order, duplicates too. */
  entries: JsonNode[];
  isHostFile: boolean;
  warnings: string[];
}

/** Sorts the top level into defaults and entries. It throws for a mistake that would affect every server. */
export function readLayout(root: JsonNode): Layout {
  if (root.type !== "object")
    throw new LocatedError(root, "the config must be an object, with one key for each server");
  const isHostFile = root.children.some(isSection);
  const foreign = root.children.find(isImportedSection);
  if (foreign && !isHostFile) throw new LocatedError(foreign, NEEDS_IMPORT);
  const entries: JsonNode[] = [];
  const ignored: JsonNode[] = [];
  const special = new Map<string, JsonNode>();

  function place(node: JsonNode, mayBeHostSetting: boolean): void {
    if (node.key === "$schema") return;
    if (SPECIAL_KEYS.includes(node.key)) {
      const first = special.get(node.key);
      if (first) throw duplicateKey(node, first);
      special.set(node.key, node);
      return;
    }
    if (!isServer(node)) refuseStrayPolicy(node);
    if (mayBeHostSetting && !isServer(node) && node.key.toLowerCase() !== FACADE) ignored.push(node);
    else if (node.key.startsWith("$")) throw unknownKey(node, [...SPECIAL_KEYS, "$schema"]);
    else entries.push(node);
  }

  for (const node of root.children) {
    if (isSection(node)) for (const child of membersOrDuplicates(node)) place(child, false);
    else place(node, isHostFile);
  }
  const defaults = special.get("$defaults");
  return {
    profiles: special.get("$profiles"),
    serve: special.get("$serve"),
    defaults: defaults ? readFields(membersOf(defaults), settingFields) : {},
    entries,
    isHostFile,
    warnings: warningsFor(root, entries, ignored),
  };
}

/** Whether an entry holds the settings of the built-in server. In a host's file, the name may be the gateway's own. */
export function isFacadeSettings(node: JsonNode): boolean {
  return node.key.toLowerCase() === FACADE && !isServer(node);
}

function isServer(node: JsonNode): boolean {
  return member(node, "upstream") !== undefined || isUnwrapped(node);
}

/** A server may have such a name, and a slip in its `upstream`. */
function isImportedSection(node: JsonNode): boolean {
  const isEntry = (child: JsonNode): boolean =>
    !isSlipOf(child.key, "upstream") && ["command", "url"].some((key) => member(child, key));
  return IMPORTED_SECTIONS.includes(node.key) && !isServer(node) && node.children.some(isEntry);
}

/** `servers` is also a fair name for a server. */
function isSection(node: JsonNode): boolean {
  return node.key === "mcpServers" || (node.key === "servers" && !isServer(node));
}

/** A name that comes twice costs only that server, so it is not refused here. */
function membersOrDuplicates(section: JsonNode): JsonNode[] {
  if (section.type === "object" || section.type === "null") return section.children;
  throw new LocatedError(section, `"${section.key}" must be an object, with one key for each server`);
}

/** Rules that were meant for every server must not pass as one broken or ignored entry. */
function refuseStrayPolicy(node: JsonNode): void {
  const holdsSettings = node.children.some(({ key }) => Object.hasOwn(settingFields, key));
  if (holdsSettings && nearest(node.key, ["$defaults"], 1).length > 0) throw unknownKey(node, ["$defaults"]);
  if (node.type !== "object" && POLICY_KEYS.some((key) => isSlipOf(node.key, key))) {
    throw new LocatedError(node, `${JSON.stringify(node.key)} belongs in a server's entry, or in "$defaults"`);
  }
}

function warningsFor(root: JsonNode, entries: JsonNode[], ignored: JsonNode[]): string[] {
  const warnings = entries.length === 0 ? [remarkAt(root, "the config has no servers")] : [];
  const keys = ignored.map(({ key }) => JSON.stringify(key));
  if (ignored[0]) warnings.push(remarkAt(ignored[0], `ignored at the top level: ${firstFew(keys, MAX_NAMED_KEYS)}`));
  return warnings;
}

/** Reads `$profiles`. A mistake in one profile costs only that profile. */
export function readProfiles(node: JsonNode): Map<string, Profile> {
  return new Map(membersOf(node).map((child) => [child.key, readProfile(child)]));
}

function readProfile(node: JsonNode): Profile {
  try {
    const { used = [], ...rules } = readFields(membersOf(node), profileFields);
    return { used, rules: [rules] };
  } catch (error) {
    if (!(error instanceof LocatedError)) throw error;
    return { used: [], rules: [], problem: remarkAt(error.place, `${error.reason} (profile "${node.key}")`) };
  }
}
