import type { ListName, Lists } from "../../cache/catalog.ts";
import { parseTool } from "../../schema/integers.ts";
import { isRecord } from "../../text/record.ts";
import type { Json } from "../../wire/json.ts";

const MAX_DEPTH = 200;
const MAX_ITEM_BYTES = 4 * 1024 * 1024;
const IDENTIFIERS: Record<ListName, string> = {
  tools: "name",
  prompts: "name",
  resources: "uri",
  resourceTemplates: "uriTemplate",
  skills: "uri",
};
/** Clients refuse a whole list for one of these with another type. */
const TEXT_FIELDS = ["title", "description", "mimeType"];
const OBJECT_FIELDS = ["annotations", "_meta"];

/** The usable entries of a fetched list. A malformed one is reported, and costs only itself. */
export function usableEntries<Name extends ListName>(
  list: Name,
  fetched: Json[],
  report: (problem: string) => void,
): Lists[Name] {
  const identifier = IDENTIFIERS[list];
  const usable = new Map<string, Record<string, unknown>>();
  const skipped: string[] = [];
  for (const json of fetched) {
    const item = json.size > MAX_ITEM_BYTES ? undefined : list === "tools" ? parseTool(json.text) : json.value;
    const id = isRecord(item) ? item[identifier] : undefined;
    if (item === undefined) {
      skipped.push(`${json.get(identifier)?.string} is larger than ${MAX_ITEM_BYTES / 1024 / 1024} MB`);
    } else if (!isRecord(item) || typeof id !== "string" || id === "") skipped.push(`one has no ${identifier}`);
    else if (isDeeperThan(item, MAX_DEPTH)) skipped.push(`${id} is nested deeper than ${MAX_DEPTH} levels`);
    else if (!usable.has(id)) usable.set(id, repair(list, id, item));
  }
  if (skipped.length > 0) report(`left out ${skipped.length} of its ${list}: ${skipped.slice(0, 3).join("; ")}`);
  return [...usable.values()] as Lists[Name];
}

function repair(list: ListName, id: string, item: Record<string, unknown>): Record<string, unknown> {
  // A host verifies a skill against its entry.
  if (list === "skills") return item;
  for (const field of TEXT_FIELDS) if (typeof item[field] !== "string") delete item[field];
  for (const field of OBJECT_FIELDS) if (!isRecord(item[field])) delete item[field];
  if (typeof item.name !== "string") item.name = id;
  if (list === "tools") {
    if (!isRecord(item.inputSchema)) item.inputSchema = { type: "object" };
    return item;
  }
  if (list === "prompts" && Array.isArray(item.arguments)) {
    item.arguments = item.arguments
      .filter((argument) => isRecord(argument) && typeof argument.name === "string")
      .map(withoutNulls);
  } else if (list === "prompts") {
    delete item.arguments;
  }
  return withoutNulls(item);
}

/** Some serialisers write null for what is absent, which clients refuse. */
function withoutNulls(item: Record<string, unknown>): Record<string, unknown> {
  return Object.fromEntries(Object.entries(item).filter(([, value]) => value !== null));
}

function isDeeperThan(value: unknown, depth: number): boolean {
  if (typeof value !== "object" || value === null) return false;
  return depth === 0 || Object.values(value).some((member) => isDeeperThan(member, depth - 1));
}
