import type { ListName } from "../../cache/catalog.ts";
import { parseTool } from "../../schema/integers.ts";
import { isRecord } from "../../text/record.ts";
import type { Json } from "../../wire/json.ts";
import type { ToolDefinition } from "../../wire/protocol.ts";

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

/** Collects the usable entries of a fetched list. A malformed one is reported, and costs only itself. */
export class UsableEntries {
  private readonly seen = new Set<string>();
  private readonly usable: unknown[] = [];
  private readonly skipped: string[] = [];

  constructor(
    private readonly list: ListName,
    private readonly report: (problem: string) => void,
    /** Why the connection cannot call a tool. */
    private readonly objectionTo?: (tool: ToolDefinition) => string | undefined,
  ) {}

  add(json: Json): void {
    const { list, skipped } = this;
    const identifier = IDENTIFIERS[list];
    const item = json.size > MAX_ITEM_BYTES ? undefined : list === "tools" ? parseTool(json.text) : json.value;
    const id = isRecord(item) ? item[identifier] : undefined;
    if (item === undefined) {
      skipped.push(`${json.get(identifier)?.string} is larger than ${MAX_ITEM_BYTES / 1024 / 1024} MB`);
    } else if (!isRecord(item) || typeof id !== "string" || id === "") skipped.push(`one has no ${identifier}`);
    else if (isDeeperThan(item, MAX_DEPTH)) skipped.push(`${id} is nested deeper than ${MAX_DEPTH} levels`);
    else if (!this.seen.has(id)) {
      this.seen.add(id);
      const entry = repair(list, id, item);
      const objection = list === "tools" && this.objectionTo?.(entry as ToolDefinition);
      if (objection) this.report(`left out its tool ${id}: ${objection}`);
      else this.usable.push(entry);
    }
  }

  finish(): unknown[] {
    const { list, skipped } = this;
    if (skipped.length > 0) this.report(`left out ${skipped.length} of its ${list}: ${skipped.slice(0, 3).join("; ")}`);
    return this.usable;
  }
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
