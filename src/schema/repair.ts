import { suitsKeyword, suitsMember } from "./keywords.ts";
import { resolverFor } from "./refs.ts";
import { holding, mapSubschemas, mapValues, type Schema } from "./walk.ts";

export interface Repair {
  schema: Schema;
  /** False if something had to be dropped, so that the schema may no longer mean the same. */
  faithful: boolean;
}

// Every reference becomes a pointer from the root: names are then unused, and an $id would move the pointers' base.
const NAMING_KEYWORDS = ["$schema", "$id", "$anchor"];

/** A copy of `root` that hosts can read: no junk under a keyword, no dangling `$ref`, no array without `items`. */
export function repaired(root: Schema): Repair {
  const resolve = resolverFor(root);
  let faithful = true;

  const member = (keyword: string, value: unknown): unknown => {
    if (!suitsMember(keyword, value)) {
      faithful = false;
      return {};
    }
    // The SDK's client takes only objects as the schemas of properties.
    if (keyword === "properties" && typeof value === "boolean") return value ? {} : { not: {} };
    return value;
  };

  const keywordValue = (keyword: string, value: unknown): unknown => {
    if (keyword === "$ref") return resolve(value)?.pointer;
    if (!suitsKeyword(keyword, value)) return salvaged(keyword, value);
    const holds = holding(keyword, value);
    if (holds === "list") return (value as unknown[]).map((item) => member(keyword, item));
    if (holds === "map") return mapValues(value as Schema, (item) => member(keyword, item));
    return value;
  };

  const repair = (schema: Schema): Schema => {
    const entries: [string, unknown][] = [];
    for (const [keyword, value] of Object.entries(schema)) {
      if (NAMING_KEYWORDS.includes(keyword)) continue;
      const kept = keywordValue(keyword, value);
      if (kept === undefined || !suitsKeyword(keyword, value)) faithful = false;
      if (kept !== undefined) entries.push([keyword, kept]);
    }
    const copy = mapSubschemas(Object.fromEntries(entries), repair);
    if ((copy.items ?? true) === true && [copy.type].flat().includes("array")) copy.items = {};
    return copy;
  };

  const schema = repair(root);
  return { schema, faithful };
}

/** What can be kept of a value that doesn't suit its keyword. */
function salvaged(keyword: string, value: unknown): unknown {
  if (keyword !== "required") return undefined;
  const names = [value].flat().filter((name) => typeof name === "string");
  return names.length > 0 ? names : undefined;
}
