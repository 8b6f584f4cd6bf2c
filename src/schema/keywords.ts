import { isRecord } from "../text/record.ts";
import { holding } from "./walk.ts";

type Check = (value: unknown) => boolean;

const TYPES: unknown[] = ["string", "number", "integer", "boolean", "object", "array", "null"];
const BOUNDS = ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"];
const COUNTS = ["Length", "Items", "Properties", "Contains"].flatMap((what) => [`min${what}`, `max${what}`]);

const isString: Check = (value) => typeof value === "string";
const isNames: Check = (value) => Array.isArray(value) && value.every(isString);
const isFilledList = (value: unknown): value is unknown[] => Array.isArray(value) && value.length > 0;

const CHECKS = new Map<string, Check>([
  ...each(["title", "description", "$comment", "format", "pattern", "$ref"], isString),
  ...each(["contentEncoding", "contentMediaType"], isString),
  ...each([...BOUNDS, ...COUNTS], (value) => Number.isFinite(value)),
  ...each(["uniqueItems", "nullable", "deprecated", "readOnly", "writeOnly"], (value) => typeof value === "boolean"),
  ...each(["const", "default"], () => true),
  ["type", (value) => (isFilledList(value) ? value : [value]).every((type) => TYPES.includes(type))],
  ["enum", isFilledList],
  ["examples", Array.isArray],
  ["required", isNames],
  ["dependentRequired", (value) => isRecord(value) && Object.values(value).every(isNames)],
]);

/** Whether `value` is of the kind that `keyword` takes. An unknown keyword takes anything. */
export function suitsKeyword(keyword: string, value: unknown): boolean {
  const holds = holding(keyword, value);
  if (holds === "one") return isSchema(value);
  if (holds === "list") return isFilledList(value);
  if (holds === "map") return isRecord(value);
  return CHECKS.get(keyword)?.(value) ?? true;
}

/** Whether `value` may be a member of the list or map under `keyword`. */
export function suitsMember(keyword: string, value: unknown): boolean {
  return isSchema(value) || (keyword === "dependencies" && isNames(value));
}

export function isKnownKeyword(keyword: string): boolean {
  return CHECKS.has(keyword) || holding(keyword, undefined) !== undefined;
}

function isSchema(value: unknown): boolean {
  return isRecord(value) || typeof value === "boolean";
}

function each(keywords: string[], check: Check): [string, Check][] {
  return keywords.map((keyword) => [keyword, check]);
}
