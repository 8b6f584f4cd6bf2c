import { clipped, oneLine } from "../text/line.ts";
import { isRecord } from "../text/record.ts";
import type { Resolver } from "./refs.ts";
import { members, type Schema } from "./walk.ts";

/** Subschemas read for one parameter. It ends cycles, and a type that needs more would not fit on a line. */
const MAX_STEPS = 60;
const MAX_NAME_LENGTH = 64;
const MAX_VALUE_LENGTH = 40;
const MAX_FIELDS = 4;

export interface Detail {
  /** Characters that an enum's values may take before the rest become `…`. */
  enumLength: number;
  /** Whether an object shows the names of its fields. */
  fields: boolean;
}

/** A schema's type in the manner of TypeScript: `number`, `"open"|"closed"`, `{path, content}[]`. */
export function typeNotation(schema: Schema, resolve: Resolver, detail: Detail): string {
  let steps = 0;

  const alternatives = (part: unknown): string[] => {
    if (!isRecord(part)) return ["any"];
    if (++steps > MAX_STEPS) return ["…"];
    if ("const" in part) return [literal(part.const)];
    if (members(part.enum).length > 0) return members(part.enum).slice(0, MAX_STEPS).map(literal);
    const types = (Array.isArray(part.type) ? part.type.slice(0, 7) : [part.type ?? impliedType(part)]).flatMap(
      (type) => ofType(type, part),
    );
    const options = members(part.anyOf ?? part.oneOf).slice(0, MAX_STEPS);
    const inner = options.length > 0 ? options.flatMap(alternatives) : inherited(part);
    if (inner.length > 0 && (types.length === 0 || !inner.includes("any"))) return inner;
    return types.length > 0 ? types : ["any"];
  };

  const inherited = (part: Schema): string[] => {
    const bases = [resolve(part.$ref)?.schema, ...members(part.allOf).slice(0, MAX_STEPS)].filter(isRecord);
    return bases.map(alternatives).find((types) => !types.includes("any")) ?? [];
  };

  const ofType = (type: unknown, part: Schema): string[] => {
    if (type === "integer") return ["number"];
    if (type === "object") return [detail.fields ? fields(part) : "object"];
    if (type !== "array") return ["string", "number", "boolean", "null"].filter((known) => known === type);
    const items = union(alternatives(part.items), detail.enumLength);
    return [items.includes("|") ? `(${items})[]` : `${items}[]`];
  };

  return union(alternatives(schema), detail.enumLength);
}

/** A parameter's or field's name, quoted if it could be mistaken for the notation around it. */
export function nameNotation(name: string): string {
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

function fields(schema: Schema): string {
  const names = isRecord(schema.properties) ? Object.keys(schema.properties) : [];
  if (names.length === 0) return "object";
  const required = new Set(members(schema.required));
  const ordered = [...names.filter((name) => required.has(name)), ...names.filter((name) => !required.has(name))];
  const shown = ordered.slice(0, MAX_FIELDS).map((name) => nameNotation(name) + (required.has(name) ? "" : "?"));
  return `{${[...shown, ...(names.length > MAX_FIELDS ? ["…"] : [])].join(", ")}}`;
}

function literal(value: unknown): string {
  if (typeof value === "string") return quoted(value, MAX_VALUE_LENGTH);
  if (Array.isArray(value)) return "any[]";
  return isRecord(value) ? "object" : String(value);
}

function quoted(text: string, length: number): string {
  return oneLine(JSON.stringify(clipped(text, length)));
}
