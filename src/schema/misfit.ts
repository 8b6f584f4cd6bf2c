import { type OutputUnit, Validator } from "@cfworker/json-schema";
import { clipped, oneLine } from "../text/line.ts";
import { nearest } from "../text/nearest.ts";
import { isRecord } from "../text/record.ts";
import { withinTime } from "../time/time-box.ts";
import type { Json } from "../wire/json.ts";
import type { ToolDefinition } from "../wire/protocol.ts";
import { parameterNames } from "./coerce.ts";
import { withDigits } from "./integers.ts";
import { repaired } from "./repair.ts";
import { signature } from "./signature.ts";

const MAX_PROBLEMS = 8;
const PROBLEM_CHARS = 300;
const CHECK_MS = 500;
/** These only say that something inside them failed. */
const CONTAINERS = new Set([
  "properties",
  "items",
  "prefixItems",
  "$ref",
  "allOf",
  "additionalProperties",
  "patternProperties",
  "if",
]);

/** What keeps the arguments from fitting the tool's schema, and how to call it. Undefined if they fit. */
export function describeMisfit(name: string, tool: ToolDefinition, args: Json): string | undefined {
  const errors = schemaErrors(tool, args);
  const known = [...parameterNames(tool.inputSchema).keys()];
  const unknownKeys = known.length === 0 ? [] : [...args.members().keys()].filter((key) => !known.includes(key));
  // A schema that doesn't forbid other arguments still doesn't name them. One that describes them does.
  const { additionalProperties, patternProperties } = tool.inputSchema;
  const invitesOthers =
    patternProperties || (isRecord(additionalProperties) && Object.keys(additionalProperties).length > 0);
  if (errors.length === 0 && (unknownKeys.length === 0 || invitesOthers)) return undefined;
  const problems = new Set([
    ...errors.filter((error) => isWorthSaying(error, errors)).map(explain),
    ...unknownKeys.slice(0, MAX_PROBLEMS).map((key) => {
      const [meant] = nearest(key, known, 1);
      return `"${key}" is not one of its parameters${meant ? `; did you mean "${meant}"?` : "."}`;
    }),
  ]);
  const lines = [...problems].slice(0, MAX_PROBLEMS).map((problem) => `- ${clipped(oneLine(problem), PROBLEM_CHARS)}`);
  if (problems.size > lines.length) lines.push(`- and ${problems.size - lines.length} more`);
  return [
    "The arguments don't fit the tool's schema:",
    withDigits(lines.join("\n"), tool),
    `Signature: ${signature(name, tool)}`,
  ].join("\n");
}

function schemaErrors(tool: ToolDefinition, args: Json): OutputUnit[] {
  try {
    const { schema } = repaired(tool.inputSchema);
    return withinTime(
      CHECK_MS,
      () => new Validator(structuredClone(schema), "2020-12", false).validate(args.value).errors,
    );
  } catch {
    // A schema that cannot be checked leaves the upstream's own error to speak alone.
    return [];
  }
}

function isWorthSaying({ keyword, keywordLocation, instanceLocation }: OutputUnit, all: OutputUnit[]): boolean {
  if (CONTAINERS.has(keyword)) return false;
  // The validator also calls a property that is named but wrong "additional". Unknown top-level ones are told apart.
  if (keyword === "false") {
    const hasOwnError = all.some(
      (other) => other.keyword !== "false" && other.instanceLocation.startsWith(instanceLocation),
    );
    return !hasOwnError && instanceLocation.split("/").length > 2;
  }
  return !keywordLocation.includes("/propertyNames/");
}

function explain({ keyword, error, instanceLocation }: OutputUnit): string {
  const path = decodeURI(instanceLocation).split("/").slice(1).join(".");
  const missing = keyword === "required" ? /"(.*)"/.exec(error)?.[1] : undefined;
  if (missing !== undefined) return `"${path ? `${path}.` : ""}${missing}" is required.`;
  const problem =
    keyword === "false"
      ? "It is not allowed here."
      : error.replace(/^Instance type/, "The type").replace(/^Instance/, "It");
  return `${path ? `"${path}"` : "The arguments"}: ${problem}`;
}
