import type { Definitions } from "../../home/accepted.ts";
import { digestOf } from "../../text/digest.ts";
import { isRecord } from "../../text/record.ts";
import type { ToolDefinition } from "../../wire/protocol.ts";

/** One difference from what was accepted. With no `tool`, it is in the instructions. */
export interface Change {
  /** A digest of what the server gives now. */
  id: string;
  tool: string | undefined;
  before: ToolDefinition | string | undefined;
  after: ToolDefinition | string | undefined;
}

/** The order of tools and of keys makes no difference, and nor does the path of a project's folder. */
export function changesBetween(accepted: Definitions, seen: Definitions): Change[] {
  const [before, after] = [partsOf(accepted), partsOf(seen)];
  // A path that a server names in every project is the folder of only one, so both sides lose the same paths.
  const folders = [...(accepted.folders ?? []), ...(seen.folders ?? [])];
  return [...new Set([...after.keys(), ...before.keys()])].flatMap((tool) => {
    const [old, now] = [before.get(tool), after.get(tool)];
    if (isEqual(old, now)) return [];
    if (withoutFolders(old, folders) === withoutFolders(now, folders)) return [];
    return { id: digestOf([tool, withoutFolders(now, seen.folders ?? [])]), tool, before: old, after: now };
  });
}

/** The parts of `seen` that none of `accepted` has, each with the first other definition of its name as `before`. */
export function changesFromAll(accepted: Iterable<Definitions>, seen: Definitions): Change[] {
  let unknown = changesBetween({ tools: [] }, seen);
  for (const definitions of accepted) {
    const changes = new Map(changesBetween(definitions, seen).map((change) => [change.tool, change]));
    unknown = unknown
      .filter(({ tool }) => changes.has(tool))
      .map((change) => ({ ...change, before: change.before ?? changes.get(change.tool)?.before }));
    if (unknown.length === 0) break;
  }
  return unknown;
}

/** The definitions as they would be had these changes not been made. */
export function without(changes: Change[], seen: Definitions): Definitions {
  const parts = partsOf(seen);
  for (const { tool, before } of changes) parts.set(tool, before);
  const [instructions, ...tools] = parts.values();
  return {
    ...seen,
    instructions: instructions as string | undefined,
    tools: tools.filter(isRecord) as ToolDefinition[],
  };
}

/** Whether a tool claims to be read-only that did not when it was accepted, or was not there. */
export function newlyClaimsReadOnly({ before, after }: Change): boolean {
  const claims = (tool: Change["after"]): boolean => isRecord(tool) && tool.annotations?.readOnlyHint === true;
  return claims(after) && !claims(before);
}

export function sortedJson(value: unknown, indent?: number): string {
  const sorted = (_: string, each: unknown): unknown =>
    isRecord(each) ? Object.fromEntries(Object.entries(each).sort(([a], [b]) => (a < b ? -1 : 1))) : each;
  return JSON.stringify(value, sorted, indent) ?? "";
}

/** On a large list, this is several times quicker than comparing texts, or than Node's own function. */
function isEqual(a: unknown, b: unknown): boolean {
  if (Array.isArray(a)) return Array.isArray(b) && a.length === b.length && a.every((item, at) => isEqual(item, b[at]));
  if (!isRecord(a) || !isRecord(b)) return a === b;
  const keys = Object.keys(a);
  return keys.length === Object.keys(b).length && keys.every((key) => Object.hasOwn(b, key) && isEqual(a[key], b[key]));
}

function partsOf({ instructions, tools }: Definitions): Map<Change["tool"], Change["after"]> {
  return new Map<Change["tool"], Change["after"]>([
    [undefined, instructions],
    ...tools.map((tool) => [tool.name, tool] as const),
  ]);
}

/** A definition's text as it would be in any work tree. */
function withoutFolders(part: Change["after"], folders: string[]): string {
  const paths = folders.filter((folder) => folder.length > 1).map((folder) => JSON.stringify(folder).slice(1, -1));
  // One path may begin with another.
  paths.sort((a, b) => b.length - a.length);
  return paths.reduce((text, path) => text.replaceAll(path, "<folder>"), sortedJson(part));
}
