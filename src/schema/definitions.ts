import { isRecord } from "../text/record.ts";
import { pointerSteps } from "./refs.ts";
import { type Schema, without } from "./walk.ts";

export const DEFINITION_KEYWORDS = ["$defs", "definitions"];

const REFERENCE_KEYWORDS = ["$ref", "$dynamicRef"];

/** `root` without the definitions that no reference leads to. Some servers attach all of theirs to every tool. */
export function withoutUnusedDefinitions(root: Schema): Schema {
  const keywords = DEFINITION_KEYWORDS.filter((keyword) => isRecord(root[keyword]));
  if (keywords.length === 0) return root;
  const used = usedDefinitions(root, keywords);
  if (!used) return root;
  const pruned = { ...root };
  for (const [keyword, names] of used) {
    const kept = Object.entries(root[keyword] as Schema).filter(([name]) => names.has(name));
    if (kept.length > 0) pruned[keyword] = Object.fromEntries(kept);
    else delete pruned[keyword];
  }
  return pruned;
}

/**
 * The names in use under each keyword, or undefined if a reference doesn't show which definition it needs.
 * It reads all the JSON, so a reference under a vendor's keyword counts too.
 */
function usedDefinitions(root: Schema, keywords: string[]): Map<string, Set<string>> | undefined {
  const used = new Map(keywords.map((keyword) => [keyword, new Set<string>()]));
  const pending: unknown[] = [without(root, keywords)];
  for (const value of pending) {
    if (typeof value !== "object" || value === null) continue;
    for (const [key, child] of Object.entries(value)) {
      pending.push(child);
      if (typeof child !== "string" || !REFERENCE_KEYWORDS.includes(key)) continue;
      const steps = pointerSteps(child);
      if (!steps) return undefined;
      const [keyword = "", name = ""] = steps;
      const names = used.get(keyword);
      if (!names || names.has(name)) continue;
      names.add(name);
      pending.push((root[keyword] as Schema)[name]);
    }
  }
  return used;
}
