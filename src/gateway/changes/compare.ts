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

/** The order of tools and of keys makes no difference. */
export function changesBetween(accepted: Definitions, seen: Definitions): Change[] {
  const [before, after] = [accepted, seen].map(
    ({ instructions, tools }) =>
      new Map<string | undefined, Change["after"]>([
        [undefined, instructions],
        ...tools.map((tool) => [tool.name, tool] as const),
      ]),
  ) as [Map<string | undefined, Change["after"]>, Map<string | undefined, Change["after"]>];
  return [...new Set([...after.keys(), ...before.keys()])].flatMap((tool) => {
    const [old, now] = [before.get(tool), after.get(tool)];
    if (JSON.stringify(old) === JSON.stringify(now) || sortedJson(old) === sortedJson(now)) return [];
    return { id: digestOf([tool, sortedJson(now)]), tool, before: old, after: now };
  });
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

/** The same definitions as they would be in any worktree. */
export function withoutFolders(definitions: Definitions, folders: string[]): Definitions {
  const { instructions, tools } = definitions;
  const paths = folders.filter((folder) => folder.length > 1).map((folder) => JSON.stringify(folder).slice(1, -1));
  const text = JSON.stringify({ instructions, tools });
  if (!paths.some((path) => text.includes(path))) return { instructions, tools };
  return JSON.parse(paths.reduce((rest, path) => rest.replaceAll(path, "<folder>"), text));
}
