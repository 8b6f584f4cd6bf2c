import { oneLine } from "../text/line.ts";
import type { ToolDefinition } from "../wire/protocol.ts";
import { type Detail, nameNotation, typeNotation } from "./notation.ts";
import { parametersOf } from "./parameters.ts";
import { resolverFor } from "./refs.ts";

/** Optional parameters are shown while the list stays within this many characters. */
const OPTIONAL_BUDGET = 130;
/** Required ones are all shown, short of a list that no real tool comes near. */
const REQUIRED_BUDGET = 1500;

const FULL: Detail = { enumLength: 240, fields: true };
const BRIEF: Detail = { enumLength: 44, fields: false };

/**
 * How to call a tool, on one line: `create_issue(owner, repo, title, body?, labels?: string[], …)`.
 * Required parameters come first, one with no type is a string, and `…` stands for what `describe` would add.
 */
export function signature(name: string, tool: ToolDefinition): string {
  const resolve = resolverFor(tool.inputSchema);
  const { properties, required, certain, hasAlternatives } = parametersOf(tool.inputSchema, resolve);
  const names = [...required, ...[...properties.keys()].filter((key) => !required.has(key))];

  const fitting = (optionalDetail: Detail): string[] => {
    const parameters: string[] = [];
    let length = 0;
    for (const key of names) {
      const needed = required.has(key);
      const type = typeNotation(properties.get(key) ?? {}, resolve, needed ? FULL : optionalDetail);
      const parameter = `${nameNotation(key)}${needed ? "" : "?"}${type === "string" ? "" : `: ${type}`}`;
      length += parameter.length + ", ".length;
      if (length > (needed ? REQUIRED_BUDGET : OPTIONAL_BUDGET)) break;
      parameters.push(parameter);
    }
    return parameters;
  };
  // Naming one more optional parameter is worth more than detail on the others.
  const full = fitting(FULL);
  const shown = full.length === names.length ? full : fitting(BRIEF);

  const freeForm = names.length === 0 && certain.some((part) => part.additionalProperties || part.patternProperties);
  if (shown.length < names.length || hasAlternatives || freeForm) shown.push("…");
  return `${oneLine(name)}(${shown.join(", ")})`;
}
