import { isRecord } from "../text/record.ts";
import { isKnownKeyword } from "./keywords.ts";
import { type Resolver, resolverFor } from "./refs.ts";
import { repaired } from "./repair.ts";
import { eachSchema, mapSubschemas, type Schema } from "./walk.ts";

// Clients compile an output schema by recursion, which overflows their stack some way past these.
const MAX_SUBSCHEMAS = 1000;
const MAX_DEPTH_THROUGH_REFS = 300;

/**
 * The output schema to list, or undefined if there is none that is safe. A client compiles it while listing, and
 * fails a call whose result doesn't fit. Under `not` or `oneOf`, leaving out one odd keyword can make a schema
 * stricter, so an odd schema is left out whole: that costs a check, and never a result.
 */
export function listableOutput(original: unknown): Schema | undefined {
  if (!isRecord(original) || original.type !== "object") return undefined;
  const { schema, faithful } = repaired(original);
  return faithful && compiles(original) ? withKnownKeywords(schema) : undefined;
}

function compiles(root: Schema): boolean {
  const resolve = resolverFor(root);
  const schemas: Schema[] = [];
  let depth = 0;
  eachSchema(root, (schema, path) => {
    schemas.push(schema);
    depth = Math.max(depth, path.length);
  });
  const refs = new Set(schemas.flatMap((schema) => schema.$ref ?? []));
  if (schemas.length > MAX_SUBSCHEMAS || depth * (refs.size + 1) > MAX_DEPTH_THROUGH_REFS) return false;
  // An inner $id changes what the references below it mean.
  if (refs.size > 0 && schemas.some((schema) => schema !== root && "$id" in schema)) return false;
  return schemas.every((schema) => isPortable(schema) && leadsToSchema(schema, resolve));
}

/** Whether validators of draft 7 and of 2020-12 both take this schema's own keywords. */
function isPortable(schema: Schema): boolean {
  const { type, nullable, items, pattern, patternProperties } = schema;
  if (Array.isArray(items) || "$dynamicRef" in schema || "$recursiveRef" in schema) return false;
  if (nullable !== undefined && (type === undefined || (!nullable && [type].flat().includes("null")))) return false;
  return [String(pattern ?? ""), ...Object.keys(patternProperties ?? {})].every(isPattern);
}

function isPattern(source: string): boolean {
  try {
    new RegExp(source, "u");
    return true;
  } catch {
    // Another language's syntax, such as Python's (?P<name>…).
    return false;
  }
}

/** False for references that only lead to each other, or that a strict URI parser would refuse. */
function leadsToSchema(start: Schema, resolve: Resolver): boolean {
  const seen = new Set<unknown>();
  let schema: unknown = start;
  while (isRecord(schema) && "$ref" in schema) {
    const target = resolve(schema.$ref);
    if (seen.has(schema) || !target || !/^#(?:[\w$~./-]|%[2-7][\dA-F])*$/i.test(target.pointer)) return false;
    seen.add(schema);
    schema = target.schema;
  }
  return true;
}

/** Unknown keywords say nothing of a result, but some validators act on them (`id`, `$async`). */
function withKnownKeywords(schema: Schema): Schema {
  const known = Object.fromEntries(Object.entries(schema).filter(([keyword]) => isKnownKeyword(keyword)));
  return mapSubschemas(known, withKnownKeywords);
}
