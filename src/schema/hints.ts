import type { Schema } from "./walk.ts";

// What a caller must know of a value beyond its type. Most servers say it only in the description.

const DESCRIPTION_CHARS = 300;
/** Generators write the limits of a machine type, which no caller needs to hear. */
const MACHINE_LIMIT = 2 ** 31 - 1;

const UNIT =
  /(?:\bin |\(|\b(?:number of|unix|epoch) )(milliseconds|ms|microseconds|nanoseconds|seconds|minutes|hours|days|bytes|[kmg]i?b|cents|pixels|px|meters|kilometers|percent)\b/i;
const SHORT_UNITS: Record<string, string> = { milliseconds: "ms", pixels: "px" };
const FORMATS = ["date", "date-time", "time", "duration"];
const DESCRIBED_FORMAT =
  /\bYYYY[-/]?MM(?:[-/]?DD)?(?:[T ]HH:MM(?::SS)?(?:\.S+)?Z?)?|\bISO[ -]?8601|\bRFC[ -]?3339|^[^.]{0,30}\b(base64|comma[- ]separated|JSON[- ](?:string|encoded))\b/i;

/** The range and unit of a number, such as `1..100` and `ms`. A unit that the name holds is left out. */
export function numberHints(name: string, schema: Schema, description: string): string[] {
  const written = UNIT.exec(description.slice(0, DESCRIPTION_CHARS))?.[1] ?? "";
  const unit = SHORT_UNITS[written.toLowerCase()] ?? written;
  const isInName = [written, unit].some((form) => new RegExp(`(?:^|_)${form}`, "i").test(snakeCase(name)));
  return [range(schema), isInName ? "" : unit].filter(Boolean);
}

/** The form that a string must have, such as `date-time` or `YYYY-MM-DD`. */
export function stringHints(schema: Schema, description: string): string[] {
  const described = DESCRIBED_FORMAT.exec(description.slice(0, DESCRIPTION_CHARS));
  const format = FORMATS.find((known) => known === schema.format) ?? described?.[1]?.toLowerCase() ?? described?.[0];
  return format ? [format] : [];
}

/** Whether a tool or a parameter is said to be deprecated itself. One that only mentions deprecated things is not. */
export function isDeprecated({ deprecated, description }: { deprecated?: unknown; description?: unknown }): boolean {
  return (
    deprecated === true ||
    (typeof description === "string" &&
      /(?:^\W*|[.\n[(]\W{0,4})deprecated(?: ?[^\w\s]| in favou?r| use\b| alias| compatib|$)|\bthis \w+ (?:is|has been) (?:now )?deprecated/i.test(
        description.slice(0, 2000),
      ))
  );
}

function range(schema: Schema): string {
  const [min, max, above, below] = ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"].map((keyword) => {
    const value = schema[keyword];
    return typeof value === "number" && Math.abs(value) < MACHINE_LIMIT ? value : undefined;
  });
  // Draft 4 writes an exclusive bound as a flag beside the bound.
  const low = bound(">", min, above, schema.exclusiveMinimum === true);
  const high = bound("<", max, below, schema.exclusiveMaximum === true);
  if (low.startsWith(">=") && high.startsWith("<=")) return `${min}..${max}`;
  return low === ">=0" && !high ? "" : `${low} ${high}`.trim();
}

function bound(sign: string, inclusive: number | undefined, exclusive: number | undefined, isFlagged: boolean): string {
  if (exclusive !== undefined) return `${sign}${exclusive}`;
  return inclusive === undefined ? "" : `${sign}${isFlagged ? "" : "="}${inclusive}`;
}

function snakeCase(name: string): string {
  return name.replace(/([a-z])([A-Z])|-/g, "$1_$2");
}
