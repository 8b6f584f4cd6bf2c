import { isRecord } from "../text/record.ts";
import type { Resolver } from "./refs.ts";
import { members, type Schema, without } from "./walk.ts";

/** What an object schema takes, once its `$ref`, `allOf`, `anyOf` and `oneOf` are merged. */
export interface Parameters {
  properties: Map<string, Schema>;
  /** The names that every alternative requires. */
  required: Set<string>;
  /** The schemas that hold whichever alternative is chosen, the outermost first. */
  certain: Schema[];
  hasAlternatives: boolean;
}

// Alternatives can share one large base, which is read again for each. Past these bounds they require nothing.
const MAX_REQUIRED_STEPS = 100_000;
const MAX_REQUIRED_DEPTH = 16;

/** Merges the parts of an object schema into one view. A property of a single alternative keeps its type there. */
export function parametersOf(schema: Schema, resolve: Resolver): Parameters {
  const conjuncts = (part: Schema): unknown[] => [resolve(part.$ref)?.schema, ...members(part.allOf)];
  const certain = reachable(schema, conjuncts);
  const parts = reachable(schema, (part) => [...conjuncts(part), ...choices(part).flat()]);

  const variants = new Map<string, { schemas: Schema[]; certain: boolean }>();
  for (const part of parts) {
    for (const [name, property] of Object.entries(isRecord(part.properties) ? part.properties : {})) {
      const found = variants.get(name) ?? { schemas: [], certain: true };
      found.schemas.push(isRecord(property) ? property : {});
      found.certain &&= certain.has(part);
      variants.set(name, found);
    }
  }
  return {
    properties: new Map([...variants].map(([name, found]) => [name, combined(found.schemas, found.certain)])),
    required: requiredNames(schema, conjuncts),
    certain: [...certain],
    hasAlternatives: parts.size > certain.size,
  };
}

/** In the order written. A loop, since a chain of references can be longer than the stack is deep. */
function reachable(start: Schema, next: (schema: Schema) => unknown[]): Set<Schema> {
  const found = new Set<Schema>();
  const pending = [start];
  for (let schema = pending.pop(); schema; schema = pending.pop()) {
    if (found.has(schema)) continue;
    found.add(schema);
    for (const other of next(schema).filter(isRecord).reverse()) pending.push(other);
  }
  return found;
}

function choices(schema: Schema): unknown[][] {
  return [members(schema.anyOf), members(schema.oneOf)];
}

function requiredNames(root: Schema, conjuncts: (schema: Schema) => unknown[]): Set<string> {
  let steps = 0;
  const required = (schema: Schema, depth: number): Set<string> => {
    const names = new Set<string>();
    if (depth > MAX_REQUIRED_DEPTH || steps > MAX_REQUIRED_STEPS) return names;
    for (const part of reachable(schema, conjuncts)) {
      const own = members(part.required);
      steps += 1 + own.length + members(part.allOf).length + choices(part).flat().length;
      for (const name of own) if (typeof name === "string") names.add(name);
      for (const choice of choices(part)) {
        // Arguments are always an object, so an alternative such as null is never the one chosen.
        const options = choice.filter((option) => option !== false && !isOtherType(option));
        const [first = [], ...rest] = options.map((option) => required(isRecord(option) ? option : {}, depth + 1));
        for (const name of first) if (rest.every((other) => other.has(name))) names.add(name);
      }
    }
    return names;
  };
  return required(root, 0);
}

function isOtherType(option: unknown): boolean {
  return isRecord(option) && typeof option.type === "string" && option.type !== "object";
}

/** One schema for a property that several parts describe. */
function combined(schemas: Schema[], allHold: boolean): Schema {
  if (schemas.length === 1) return schemas[0] ?? {};
  const byText = new Map(schemas.map((schema) => [JSON.stringify(schema), schema]));
  byText.delete("{}");
  const distinct = [...byText.values()];
  const [first = {}] = distinct;
  if (distinct.length <= 1) return first;
  if (allHold) return { allOf: distinct };
  if (!distinct.every((schema) => "const" in schema || Array.isArray(schema.enum))) return { anyOf: distinct };
  // The tag of a tagged union reads best as one enum.
  const values = distinct.flatMap((schema) => ("const" in schema ? [schema.const] : members(schema.enum)));
  const shared = Object.entries(without(first, ["const", "enum"])).filter(([keyword, value]) =>
    distinct.every((schema) => schema[keyword] === value),
  );
  return { ...Object.fromEntries(shared), enum: [...new Set(values)] };
}
