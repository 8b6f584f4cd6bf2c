import { oneLine } from "../text/line.ts";
import type { ToolDefinition } from "../wire/protocol.ts";
import { isDeprecated } from "./hints.ts";
import { withDigits } from "./integers.ts";
import { BRIEF, type Detail, memberNotation } from "./notation.ts";
import { parametersOf } from "./parameters.ts";
import { resolverFor } from "./refs.ts";

/** Optional parameters are shown while the list stays within this many characters. */
const OPTIONAL_BUDGET = 123;
/** Required ones are all shown, short of a list that no real tool comes near. */
const REQUIRED_BUDGET = 1500;

/** A parameter shows fewer levels of its objects if it would be longer than this. */
const PARAMETER_BUDGET = 320;

const FULL: Detail = { enumLength: 240, depth: 3 };

/**
 * How to call a tool, on one line: `create_issue(owner, repo, title, body?, labels?: string[], …)`.
 * Required parameters come first, one with no type is a string, and `…` stands for what `describe` would add.
 */
export function signature(name: string, tool: ToolDefinition): string {
  const resolve = resolverFor(tool.inputSchema);
  const { properties, required, certain, hasAlternatives } = parametersOf(tool.inputSchema, resolve);
  const names = [...new Set([...required, ...properties.keys()])];
  const current = names.filter((key) => required.has(key) || !isDeprecated(properties.get(key) ?? {}));

  const notation = (key: string, detail: Detail): string => {
    const text = memberNotation(key, properties.get(key) ?? {}, required.has(key), resolve, detail);
    const isShortened = text.length > PARAMETER_BUDGET && detail.depth > 0;
    return isShortened ? notation(key, { ...detail, depth: detail.depth - 1 }) : text;
  };
  const fitting = (optionalDetail: Detail): string[] => {
    const parameters: string[] = [];
    let length = 0;
    for (const key of current) {
      const needed = required.has(key);
      const parameter = notation(key, needed ? FULL : optionalDetail);
      length += parameter.length + ", ".length;
      if (length > (needed ? REQUIRED_BUDGET : OPTIONAL_BUDGET)) break;
      parameters.push(parameter);
    }
    return parameters;
  };
  // Naming one more optional parameter is worth more than detail on the others.
  const full = fitting(FULL);
  const shown = full.length === current.length ? full : fitting(BRIEF);

  const freeForm = names.length === 0 && certain.some((part) => part.additionalProperties || part.patternProperties);
  if (shown.length < names.length || hasAlternatives || freeForm) shown.push("…");
  return `${oneLine(name)}(${withDigits(shown.join(", "), tool)})`;
}
