import { isRecord } from "../text/record.ts";
import { type Fields, Json } from "../wire/json.ts";
import { parametersOf } from "./parameters.ts";
import { type Resolver, resolverFor } from "./refs.ts";
import { members, type Schema } from "./walk.ts";

/** What a schema allows of a value, as far as its kind goes. */
interface Shape {
  /** Undefined where any type will do. */
  types: ReadonlySet<string> | undefined;
  properties: ReadonlyMap<string, Schema>;
  /** For the members that `properties` doesn't name. */
  rest: Schema | undefined;
  items: Schema | undefined;
}

/** One tool's schema, with what has been worked out about its parts. */
interface ShapeCache {
  resolve: Resolver;
  shapes: Map<Schema, Shape>;
}

const MAX_DEPTH = 32;
const MAX_PARTS = 200;
const WHOLE_NUMBER = /^-?\d+(\.0+)?$/;
const caches = new WeakMap<Schema, ShapeCache>();

/**
 * Hosts and models often send numbers, booleans, arrays and objects as strings. This turns them back, but only where
 * the schema allows no string and does allow what the string holds. All else keeps its bytes.
 */
export function coerce(args: Json, root: Schema): Json {
  return coerceValue(args, root, cacheOf(root), 0);
}

/** The names of the parameters that a tool declares. */
export function parameterNames(root: Schema): ReadonlyMap<string, unknown> {
  return shapeOf(root, cacheOf(root)).properties;
}

function coerceValue(given: Json, schema: Schema, cache: ShapeCache, depth: number): Json {
  if (depth > MAX_DEPTH) return given;
  const { types, properties, rest, items } = shapeOf(schema, cache);
  const value = types && given.kind === "string" && !types.has("string") ? (unquoted(given, types) ?? given) : given;
  const inner = (part: Json, partSchema: Schema | undefined): Json =>
    partSchema ? coerceValue(part, partSchema, cache, depth + 1) : part;
  if (value.kind === "array" && items) {
    const before = value.items();
    const after = before.map((item) => inner(item, items));
    return after.some((item, index) => item !== before[index]) ? Json.array(after) : value;
  }
  if (value.kind !== "object" || (properties.size === 0 && !rest)) return value;
  let changes: Fields | undefined;
  value.members().forEach((member, key) => {
    const coerced = inner(member, properties.get(key) ?? rest);
    if (coerced === member) return;
    changes ??= Object.create(null) as Fields;
    changes[key] = coerced;
  });
  return changes ? value.with(changes) : value;
}

function unquoted(quoted: Json, types: ReadonlySet<string>): Json | undefined {
  const text = quoted.string ?? "";
  const value = Json.fromText(/^(true|false)$/i.test(text) ? text.toLowerCase() : text);
  if (!value) return undefined;
  return types.has(value.kind) || (types.has("integer") && WHOLE_NUMBER.test(value.text)) ? value : undefined;
}

function cacheOf(root: Schema): ShapeCache {
  let cache = caches.get(root);
  if (!cache) {
    cache = { resolve: resolverFor(root), shapes: new Map() };
    caches.set(root, cache);
  }
  return cache;
}

function shapeOf(schema: Schema, { resolve, shapes }: ShapeCache): Shape {
  let shape = shapes.get(schema);
  if (shape) return shape;
  const options = alternatives(schema, resolve);
  const typed = options.map(ownTypes);
  const ofType = (type: string): Schema[] => options.filter((_, index) => typed[index]?.includes(type) ?? true);
  const [objects, arrays] = [ofType("object"), ofType("array")];
  const only = objects.length === 1 ? objects[0] : undefined;
  // Beside an alternative that takes any members, no member's type is certain.
  const hasOpenAlternative = objects.length > 1 && objects.some((option) => !option.properties);
  shape = {
    types: typed.includes(undefined) ? undefined : new Set(typed.flat() as string[]),
    properties: hasOpenAlternative && !schema.properties ? new Map() : parametersOf(schema, resolve).properties,
    rest:
      only && !only.patternProperties && isRecord(only.additionalProperties) ? only.additionalProperties : undefined,
    items:
      arrays.length > 0 && arrays.every((option) => isRecord(option.items) && !option.prefixItems)
        ? anyOf(arrays.map((option) => option.items))
        : undefined,
  };
  shapes.set(schema, shape);
  return shape;
}

/** The plain schemas that a value may choose between. One that says nothing, or a choice too long, allows anything. */
function alternatives(schema: Schema, resolve: Resolver): Schema[] {
  const found: Schema[] = [];
  const queue = new Set<unknown>([schema]);
  for (const part of queue) {
    if (queue.size > MAX_PARTS || !(isRecord(part) || part === false)) return [{}];
    if (part === false) continue;
    const choices = [...members(part.anyOf), ...members(part.oneOf)];
    // Each part of an `allOf` must hold, so any one of them bounds the type.
    const conjunct = resolve(part.$ref)?.schema ?? members(part.allOf)[0];
    if (part.nullable === true) found.push({ type: "null" });
    if (ownTypes(part) || (choices.length === 0 && conjunct === undefined)) found.push(part);
    else for (const next of choices.length > 0 ? choices : [conjunct]) queue.add(next);
  }
  return found;
}

function ownTypes({ type, ...keywords }: Schema): string[] | undefined {
  if (typeof type === "string" || Array.isArray(type)) return [type].flat().map(String);
  const values = "const" in keywords ? [keywords.const] : keywords.enum;
  return Array.isArray(values) ? values.map((value) => Json.of(value).kind) : undefined;
}

function anyOf(schemas: unknown[]): Schema {
  return schemas.length === 1 ? (schemas[0] as Schema) : { anyOf: schemas };
}
