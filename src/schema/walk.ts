import { isRecord } from "../text/record.ts";

/** A JSON Schema object as an upstream sent it: any keyword may hold anything. */
export type Schema = Record<string, unknown>;

/** How a keyword holds its subschemas: one alone, a list, or a map by name. */
export type Holding = "one" | "list" | "map";

const ONE = ["additionalProperties", "unevaluatedProperties", "propertyNames", "not", "if", "then", "else"];
const ONE_ITEM = ["items", "additionalItems", "unevaluatedItems", "contains", "contentSchema"];
const LIST = ["anyOf", "oneOf", "allOf", "prefixItems"];
const MAP = ["properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions"];

const HOLDINGS = new Map<string, Holding>([
  ...[...ONE, ...ONE_ITEM].map((keyword) => [keyword, "one"] as const),
  ...LIST.map((keyword) => [keyword, "list"] as const),
  ...MAP.map((keyword) => [keyword, "map"] as const),
  // Schemas made from OpenAPI keep their definitions in components/schemas.
  ["components", "one"],
  ["schemas", "map"],
]);

/**
 * A copy of `schema` with `change` applied to each direct subschema that is an object.
 * Going by keywords keeps data apart: a property named `default`, or the members of an `enum`.
 */
export function mapSubschemas(schema: Schema, change: (subschema: Schema, path: string[]) => Schema): Schema {
  const visit = (value: unknown, ...path: string[]): unknown => (isRecord(value) ? change(value, path) : value);
  return mapValues(schema, (value, keyword) => {
    const holds = holding(keyword, value);
    if (holds === "one") return visit(value, keyword);
    if (holds === "list" && Array.isArray(value)) return value.map((item, at) => visit(item, keyword, String(at)));
    if (holds === "map" && isRecord(value)) return mapValues(value, (item, name) => visit(item, keyword, name));
    return value;
  });
}

/** Calls `visit` on `schema` and on every subschema in it, parents first, without following references. */
export function eachSchema(schema: Schema, visit: (schema: Schema, path: string[]) => void, path: string[] = []): void {
  visit(schema, path);
  mapSubschemas(schema, (subschema, step) => {
    eachSchema(subschema, visit, [...path, ...step]);
    return subschema;
  });
}

export function holding(keyword: string, value: unknown): Holding | undefined {
  // Before draft 2020-12 a tuple was a list under `items`.
  return keyword === "items" && Array.isArray(value) ? "list" : HOLDINGS.get(keyword);
}

/** The members of what should be a list. */
export function members(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

// These two copy with fromEntries because assigning would lose a key named __proto__.

export function mapValues(object: Schema, change: (value: unknown, key: string) => unknown): Schema {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value, key)]));
}

export function without(object: Schema, keys: readonly string[]): Schema {
  return Object.fromEntries(Object.entries(object).filter(([key]) => !keys.includes(key)));
}
