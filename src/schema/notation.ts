import { clipped, oneLine } from "../text/line.ts";
import { isRecord } from "../text/record.ts";
import { isDeprecated, numberHints, stringHints } from "./hints.ts";
import { parametersOf } from "./parameters.ts";
import type { Resolver } from "./refs.ts";
import { members, type Schema } from "./walk.ts";

/** Subschemas read for one parameter. It ends cycles, and a type that needs more would not fit on a line. */
const MAX_STEPS = 60;
/** References followed for one parameter, to merge the fields of its objects. */
const MAX_REFERENCES = 100;
const MAX_NAME_LENGTH = 64;
const MAX_VALUE_LENGTH = 40;
/** Optional fields fill an object up to this many. Required ones are all shown. */
const MAX_FIELDS = 4;

export interface Detail {
  /** Characters that an enum's values may take before the rest become `…`. */
  enumLength: number;
  /** How many levels of objects show their fields. Deeper ones are `{…}`. */
  depth: number;
}

export const BRIEF: Detail = { enumLength: 44, depth: 0 };

/** The member that a subschema belongs to. Its name and description hold for each of its alternatives. */
type Context = Detail & { name: string; description: string };

/** A parameter or field in the manner of TypeScript: `limit?: int 1..100`, `files: {path, lines?: string[]}[]`. */
export function memberNotation(
  name: string,
  schema: Schema,
  isRequired: boolean,
  resolve: Resolver,
  detail: Detail,
): string {
  let steps = 0;
  let references = 0;

  const member = (key: string, value: Schema, needed: boolean, level: Detail): string => {
    const type = union(alternatives(value, { ...level, name: key, description: "" }), level.enumLength);
    const mark = isDeprecated(value) ? " (deprecated)" : "";
    return `${nameNotation(key)}${needed ? "" : "?"}${type === "string" ? "" : `: ${type}`}${mark}`;
  };

  const alternatives = (part: unknown, outer: Context): string[] => {
    if (!isRecord(part)) return ["any"];
    if (++steps > MAX_STEPS) return ["…"];
    if ("const" in part) return [literal(part.const)];
    if (members(part.enum).length > 0) return members(part.enum).slice(0, MAX_STEPS).map(literal);
    const context =
      outer.description || typeof part.description !== "string" ? outer : { ...outer, description: part.description };
    const options = members(part.anyOf ?? part.oneOf).slice(0, MAX_STEPS);
    // An object's fields may be spread over its bases, and its alternatives may only say which are required.
    const isObject = part.properties || (options.length === 0 && members(part.allOf).length > 1);
    const merged = isObject && !Array.isArray(part.type) ? fields(part, context) : "object";
    if (merged !== "object") return [merged];
    const types = (Array.isArray(part.type) ? part.type.slice(0, 7) : [part.type ?? impliedType(part)]).flatMap(
      (type) => ofType(type, part, context),
    );
    const inner =
      options.length > 0 ? options.flatMap((option) => alternatives(option, context)) : inherited(part, context);
    if (inner.length > 0 && (types.length === 0 || !inner.includes("any"))) return inner;
    return types.length > 0 ? types : ["any"];
  };

  const inherited = (part: Schema, context: Context): string[] => {
    const bases = [resolve(part.$ref)?.schema, ...members(part.allOf).slice(0, MAX_STEPS)].filter(isRecord);
    return bases.map((base) => alternatives(base, context)).find((types) => !types.includes("any")) ?? [];
  };

  const ofType = (type: unknown, part: Schema, context: Context): string[] => {
    if (type === "integer" || type === "number") {
      return [[type === "integer" ? "int" : type, ...numberHints(context.name, part, context.description)].join(" ")];
    }
    if (type === "string") return [[type, ...stringHints(part, context.description)].join(" ")];
    if (type === "object") return [part.properties ? fields(part, context) : "object"];
    if (type !== "array") return ["boolean", "null"].filter((known) => known === type);
    const items = union(alternatives(part.items, { ...context, description: "" }), context.enumLength);
    return [/[| ]/.test(outsideBraces(items)) ? `(${items})[]` : `${items}[]`];
  };

  const fields = (part: Schema, { depth, enumLength }: Context): string => {
    const { properties, required } = parametersOf(part, (ref) =>
      ref && ++references <= MAX_REFERENCES ? resolve(ref) : undefined,
    );
    if (references > MAX_REFERENCES) return "{…}";
    if (properties.size === 0 && required.size === 0) return "object";
    if (depth === 0 || required.size > MAX_STEPS) return "{…}";
    const optional = [...properties].filter(([key, value]) => !required.has(key) && !isDeprecated(value));
    const shown = [
      ...[...required].map((key) => member(key, properties.get(key) ?? {}, true, { depth: depth - 1, enumLength })),
      ...optional
        .slice(0, Math.max(0, MAX_FIELDS - required.size))
        .map(([key, value]) => member(key, value, false, BRIEF)),
    ];
    const hasMore = shown.length < new Set([...required, ...properties.keys()]).size;
    return `{${[...shown, ...(hasMore ? ["…"] : [])].join(", ")}}`;
  };

  return member(name, schema, isRequired, detail);
}

/** A parameter's or field's name, quoted if it could be mistaken for the notation around it. */
function nameNotation(name: string): string {
  return name.length <= MAX_NAME_LENGTH && /^[\w$@.-]+$/.test(name) ? name : quoted(name, MAX_NAME_LENGTH);
}

function impliedType(schema: Schema): string | undefined {
  if (schema.properties) return "object";
  return schema.items ? "array" : undefined;
}

function union(alternatives: string[], length: number): string {
  // Null is how many generators spell "optional", which the signature already shows.
  const distinct = [...new Set(alternatives)];
  const [first = "null", ...rest] = distinct.filter((type) => type !== "null");
  if (distinct.includes("any")) return "any";
  let text = first;
  for (const type of rest) {
    if (type === "…" || text.length + type.length >= length) return `${text}|…`;
    text += `|${type}`;
  }
  return text;
}

/** What stands before a type's first object and after its last, and any `|` between objects. */
function outsideBraces(type: string): string {
  return type.replace(/\{.*\}/, (objects) => (objects.includes("}|") ? "|" : ""));
}

function literal(value: unknown): string {
  if (typeof value === "string") return quoted(value, MAX_VALUE_LENGTH);
  if (Array.isArray(value)) return "any[]";
  return isRecord(value) ? "object" : String(value);
}

function quoted(text: string, length: number): string {
  return oneLine(JSON.stringify(clipped(text, length)));
}
