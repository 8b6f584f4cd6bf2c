import type { Json } from "../wire/json.ts";
import { mayBeInexact } from "./numbers.ts";
import { definitionOf } from "./run.ts";
import type { ToolDeclaration } from "./tool.ts";

/** Parses JSON without changing a number that a double cannot hold. */
export type ExactParser = (json: Json) => unknown;

const SCALAR_TYPES: readonly unknown[] = ["number", "integer", "string"];

/** A call's arguments. One declared as a number or a string is parsed as usual, and any other by `parseExact`. */
export function argumentsOf(tool: ToolDeclaration, given: Json | undefined, parseExact: ExactParser): unknown {
  if (!given || !mayBeInexact(given.text)) return given?.value ?? {};
  const { properties } = definitionOf(tool).inputSchema as { properties?: Record<string, { type?: unknown }> };
  const entries = Object.entries(given.value as object).map(([name, value]) => {
    const json = given.get(name);
    return [name, json && !SCALAR_TYPES.includes(properties?.[name]?.type) ? parseExact(json) : value];
  });
  return Object.fromEntries(entries);
}
