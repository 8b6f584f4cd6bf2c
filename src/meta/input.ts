import type * as z from "zod/mini";
import { GatewayError } from "../gateway/error.ts";
import type { Json } from "../wire/json.ts";

/** The arguments of one of the gateway's own tools, or an error that shows how to call it. */
export function readInput<Input>(schema: z.ZodMiniType<Input>, args: Json, usage: string): Input {
  // Some models fill every optional parameter with null.
  const given = [...args.members()].filter(([, value]) => value.kind !== "null");
  const parsed = schema.safeParse(Object.fromEntries(given.map(([key, value]) => [key, value.value])));
  if (parsed.success) return parsed.data;
  const problems = parsed.error.issues.map((issue) => {
    if (issue.code === "unrecognized_keys") return `there is no parameter "${issue.keys.join('" or "')}"`;
    const name = `"${issue.path.join(".")}"`;
    if (issue.code === "too_small") return `${name} must be at least ${issue.minimum}`;
    if (issue.code === "too_big") return `${name} must be at most ${issue.maximum}`;
    if (issue.code !== "invalid_type") return `${name} is not valid`;
    return args.get(String(issue.path[0])) ? `${name} must be of type ${issue.expected}` : `${name} is required`;
  });
  throw new GatewayError(`Invalid arguments: ${problems.join("; ")}. Usage: ${usage}`);
}
