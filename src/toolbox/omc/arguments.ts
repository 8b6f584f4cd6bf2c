import * as z from "zod";
import { isRecord } from "../../text/record.ts";
import type { JsonObject } from "./json.ts";

export interface JsonLimits {
  mebibytes: number;
  depth: number;
}

/** A required argument of any JSON type. It passes through untouched, where zod's records would drop `__proto__`. */
export function jsonValue({ mebibytes, depth }: JsonLimits): z.ZodType<unknown> {
  return z
    .unknown()
    .refine((value) => value !== undefined, { error: "Required", abort: true })
    .refine((value) => fitsDepth(value, depth), { error: `Nested deeper than ${depth} levels`, abort: true })
    .refine((value) => Buffer.byteLength(JSON.stringify(value)) <= mebibytes * 2 ** 20, `Larger than ${mebibytes} MiB`);
}

export function jsonObject(limits: JsonLimits): z.ZodType<JsonObject> {
  const checked = jsonValue(limits).refine(isRecord, { error: "Expected an object", abort: true });
  return checked.meta({ type: "object" }) as z.ZodType<JsonObject>;
}

function fitsDepth(value: unknown, levels: number): boolean {
  if (typeof value !== "object" || value === null) return true;
  return levels > 0 && Object.values(value).every((member) => fitsDepth(member, levels - 1));
}
